#include "clusterautoscaler/scale_down.h"

#include <absl/strings/str_join.h>

#include <algorithm>

#include "base/format.h"
#include "nodepools/events.h"

namespace stowage::clusterautoscaler {
namespace {

constexpr int kMaxRebounds = 3;
constexpr Duration kReboundWindow = 5min;

std::string removal_announcement(const Cluster& cluster, Symbol node, const nodepools::Utilization& use,
                                 const nodepools::DrainVerdict& drain) {
  if (drain.moves.empty()) return fmt::format("Scale-down: removing empty node \"{}\"", node);
  std::vector<std::string> names;
  names.reserve(drain.moves.size());
  for (const nodepools::DrainVerdict::Move& move : drain.moves) names.push_back(cluster[move.pod].name);
  return fmt::format("Scale-down: removing node {}, utilization: {{{} {:.3g}}}, pods to reschedule: {}", node,
                     use.resource, use.share, absl::StrJoin(names, ","));
}

}  // namespace

ScaleDown::ScaleDown(const nodepools::ScalingContext& context, ClusterWriter& writer,
                     nodepools::ClusterStateRegistry& groups, const PodWatch& watch,
                     const nodepools::AutoscalerHooks& hooks)
    : context_(context),
      groups_(groups),
      watch_(watch),
      unneeded_(context, groups, watch, hooks),
      soft_taints_(context, writer),
      actuator_(context.cluster, writer, context.options) {}

std::vector<ScaleDown::Choice> ScaleDown::choose(const nodepools::ProjectedSnapshot& snapshot, bool may_remove) {
  const Cluster& cluster = context_.cluster;
  const nodepools::AutoscalerOptions& options = context_.options;
  if (unneeded_.next_review() <= cluster.now()) unneeded_.review(snapshot);
  if (!may_remove || unneeded_.all().empty()) return {};

  const std::vector<NodeId> under_way = actuator_.awaiting_deletion();
  ScaleDownLimits allowance(cluster, groups_, options);
  for (const NodeId node : under_way) {
    if (const nodepools::NodeGroupState* state = groups_.of(node)) allowance.take(*state);
  }
  int drains_left = drains_are_futile() ? 0 : options.max_drain_parallelism - actuator_.drains_under_way();
  // As in CropNodes, one whole group may exceed the limits on parallelism. It has its scan to itself.
  for (const nodepools::NodeGroupState& state : groups_.all()) {
    if (!groups_.group(state).options.zero_or_max_node_scaling) continue;
    if (std::ssize(under_way) >= options.max_scale_down_parallelism) break;
    std::vector<Choice> whole = choose_whole_group(snapshot, state, allowance);
    if (!whole.empty() && (drains_left > 0 || std::ranges::all_of(whole, &Choice::is_empty))) return whole;
  }
  std::optional<nodepools::RemovalSimulator> trial;
  std::vector<Choice> choices;
  std::vector<NodeId> needed_after_all;
  for (const UnneededNodes::Entry& entry : unneeded_.all()) {
    if (std::ssize(under_way) + std::ssize(choices) >= options.max_scale_down_parallelism) break;
    if ((!entry.is_empty && drains_left <= 0) || removable_at(entry) > cluster.now()) continue;
    const nodepools::NodeGroupState& state = *groups_.of(entry.node);
    if (groups_.group(state).options.zero_or_max_node_scaling ||
        allowance.objection(state) != nodepools::UnremovableReason::kNone)
      continue;

    // The last review may be some scans old, and it counted on other nodes going too.
    if (!trial) trial.emplace(context_, snapshot.destinations());
    const Symbol name = cluster[entry.node].meta.name;
    const nodepools::Utilization use = unneeded_.utilization(entry.node);
    const bool qualifies =
        unneeded_.is_candidate(entry.node) && (drains_left > 0 || nodepools::pods_to_move(cluster, entry.node).empty());
    const nodepools::DrainVerdict drain =
        qualifies ? trial->drain(entry.node) : nodepools::DrainVerdict{nodepools::UnremovableReason::kNotUnderutilized};
    if (!drain.can_go()) {
      // Beside the pods of the nodes just chosen, it only has to wait its turn.
      if (choices.empty()) needed_after_all.push_back(entry.node);
      continue;
    }
    allowance.take(state);
    drains_left -= drain.moves.empty() ? 0 : 1;
    choices.push_back({entry.node, drain.moves.empty(), removal_announcement(cluster, name, use, drain)});
  }
  for (const NodeId node : needed_after_all) unneeded_.drop(node);
  return choices;
}

// Follows AtomicResizeFilteringProcessor.
std::vector<ScaleDown::Choice> ScaleDown::choose_whole_group(const nodepools::ProjectedSnapshot& snapshot,
                                                             const nodepools::NodeGroupState& state,
                                                             ScaleDownLimits allowance) const {
  const Cluster& cluster = context_.cluster;
  std::vector<NodeId> nodes;
  for (const UnneededNodes::Entry& entry : unneeded_.all()) {
    if (groups_.of(entry.node) != &state || removable_at(entry) > cluster.now()) continue;
    if (unneeded_.is_candidate(entry.node)) nodes.push_back(entry.node);
  }
  if (nodes.empty() || std::ssize(nodes) < state.registered()) return {};

  std::vector<NodeId> destinations = snapshot.destinations();
  std::erase_if(destinations, [&](NodeId node) { return groups_.of(node) == &state; });
  nodepools::RemovalSimulator trial(context_, std::move(destinations));
  std::vector<Choice> choices;
  for (const NodeId node : nodes) {
    const Symbol name = cluster[node].meta.name;
    const nodepools::Utilization use = unneeded_.utilization(node);
    const nodepools::DrainVerdict drain = trial.drain(node);
    if (!drain.can_go() || allowance.objection(state) != nodepools::UnremovableReason::kNone) return {};
    allowance.take(state);
    choices.push_back({node, drain.moves.empty(), removal_announcement(cluster, name, use, drain)});
  }
  return choices;
}

void ScaleDown::carry_out(std::span<const Choice> choices) {
  Cluster& cluster = context_.cluster;
  for (const Choice& choice : choices) {
    cluster.record(nodepools::scaling_event(nodepools::autoscaler_status_ref(),
                                            choice.is_empty ? "ScaleDownEmpty" : "ScaleDown", choice.announcement));
    if (watch_.was_never_used(choice.node)) {
      cluster.record(nodepools::scaling_event(ref_to(cluster[choice.node]), nodepools::kUnusedNodeEvent.view(),
                                              "the node was added and is being removed without having run a workload"));
    }
    if (!choice.is_empty) {
      if (std::exchange(demand_at_last_drain_, watch_.demand_fingerprint()) != watch_.demand_fingerprint())
        rebounds_ = 0;
      last_drain_ = cluster.now();
    }
    actuator_.start(choice.node, choice.is_empty);
    unneeded_.drop(choice.node);
    pause(groups_.of(choice.node), context_.options.delay_after_delete);
  }
  actuator_.release_leftovers();
  soft_taints_.update(unneeded_);
  update_timers();
}

void ScaleDown::note_growth(nodepools::NodeGroupState& state) {
  pause(&state, context_.options.delay_after_add);
  const Instant drained = std::exchange(last_drain_, kNever);
  if (drained != kNever && context_.cluster.now() <= drained + kReboundWindow) note_rebound();
}

void ScaleDown::note_rebound() {
  if (demand_at_last_drain_ != watch_.demand_fingerprint() || ++rebounds_ != kMaxRebounds) return;
  context_.cluster.record(
      nodepools::scaling_warning(nodepools::autoscaler_status_ref(), "ScaleDownSuspended",
                                 "drains keep leaving pods without a node; no more drains until the workloads change"));
}

bool ScaleDown::drains_are_futile() const {
  return rebounds_ >= kMaxRebounds && demand_at_last_drain_ == watch_.demand_fingerprint();
}

void ScaleDown::advance_drains() {
  for (const nodepools::ScaleDownActuator::Ending& ending : actuator_.advance()) {
    if (ending.removed) {
      groups_.mark_deleted(ending.node);
      failed_before_.erase(ending.node);
    } else {
      groups_.refresh();
      pause(groups_.of(ending.node), context_.options.delay_after_failure);
      failed_before_.insert(ending.node);
      unneeded_.drop(ending.node);
      // Its evicted pods will go back to it, and the next drain will evict them again.
      if (!nodepools::pods_waiting_for_room(context_).empty()) note_rebound();
    }
    timers_.work = context_.cluster.now();
  }
}

void ScaleDown::pause(nodepools::NodeGroupState* state, Duration duration) {
  if (context_.options.delay_type_local && state == nullptr) return;
  Instant& until = context_.options.delay_type_local ? state->removals_paused_until : paused_until_;
  until = std::max(until, context_.cluster.now() + duration);
}

Instant ScaleDown::removable_at(const UnneededNodes::Entry& entry) const {
  const Node* node = context_.cluster.get(entry.node);
  const nodepools::NodeGroupState* state = node != nullptr ? groups_.of(entry.node) : nullptr;
  if (state == nullptr) return kNever;
  const NodeGroupOptions& own = groups_.group(*state).options;
  const Duration wait = node->is_ready() ? own.unneeded_time.value_or(context_.options.unneeded_time)
                                         : own.unready_time.value_or(context_.options.unready_time);
  return std::max({entry.since + wait, paused_until_, state->removals_paused_until});
}

void ScaleDown::update_timers() {
  timers_ = {};
  for (const UnneededNodes::Entry& entry : unneeded_.all()) {
    // A node that is overdue waits for a change. A drain that has failed before may go on failing for ever.
    const Instant due = removable_at(entry);
    Instant& timer = failed_before_.contains(entry.node) ? timers_.periodic : timers_.work;
    if (due > context_.cluster.now()) timer = std::min(timer, due);
  }
}

Requeue ScaleDown::next_scan() const {
  return {std::min({timers_.work, unneeded_.next_review(), soft_taints_.next_retry()}), timers_.periodic};
}

}  // namespace stowage::clusterautoscaler
