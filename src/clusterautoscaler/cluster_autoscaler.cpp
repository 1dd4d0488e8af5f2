#include "clusterautoscaler/cluster_autoscaler.h"

#include <absl/strings/str_join.h>

#include <algorithm>

#include "base/check.h"
#include "base/format.h"
#include "clusterautoscaler/active_migration.h"
#include "nodepools/events.h"

namespace stowage::clusterautoscaler {
namespace {

// Pods come in bursts, so the first of them waits a moment for the rest. GPU nodes are dear enough to wait longer.
constexpr Duration kBurstWait = 2s;
constexpr Duration kGpuBurstWait = 30s;

}  // namespace

ClusterAutoscaler::ClusterAutoscaler(const nodepools::ScalingContext& context, ClusterWriter& writer,
                                     nodepools::ClusterStateRegistry& groups, uint64_t seed,
                                     nodepools::AutoscalerHooks hooks)
    : context_(context),
      cluster_(context.cluster),
      writer_(writer),
      groups_(groups),
      hooks_(std::move(hooks)),
      random_(seed, "expander"),
      scale_up_executor_(context, writer, groups, hooks_.observer),
      provisioner_(context_, writer, groups,
                   [this](nodepools::NodeGroupState& state, int nodes) { grow_group(state, nodes); }) {}

Requeue ClusterAutoscaler::requeue() const {
  if (!scale_down_) return {.work = has_pools_to_resize() ? kInfinitePast : kNever};
  Requeue next = next_scan();
  next.work = std::min(next.work, scale_down_->next_drain_step());
  return next;
}

void ClusterAutoscaler::reconcile() {
  if (!scale_down_) {
    scale_down_.emplace(context_, writer_, groups_, tracker_.emplace(context_), hooks_);
    last_scan_ = cluster_.now();
    return;
  }
  scale_down_->advance_drains();
  if (next_scan().soonest() <= cluster_.now()) run_once();
  hooks_.after_step();
}

bool ClusterAutoscaler::manages(const Node& node) const {
  return context_.options.resizes_pools && cluster_.pool_of(node);
}

nodepools::IdleReason ClusterAutoscaler::idle_reason(NodeId node) const {
  using enum nodepools::IdleReason;
  const nodepools::NodeGroupRef group = nodepools::group_of_node(cluster_, cluster_[node]);
  if (!group.pool) return kNotAutoscaled;
  if (!context_.options.scale_down_enabled) return kScaleDownDisabled;
  if (nodepools::is_at_minimum(cluster_[group.pool], group.index)) return kMinimumSize;
  if (!nodepools::node_unremovable_reasons(cluster_, cluster_[node], context_.options).empty()) return kNodeAnnotation;
  if (!nodepools::is_underutilized(cluster_, node, context_.options)) return kDaemonSetRequests;
  return scale_down_ ? scale_down_->idle_reason(node) : kNotYetTried;
}

std::vector<nodepools::ScaleUpInfo> ClusterAutoscaler::plan_nodes_for(std::span<const PodId> pods, Random& random) {
  nodepools::ProjectedSnapshot snapshot(context_, groups_, {});
  return plan_scale_up(snapshot, nodepools::group_equivalent_pods(cluster_, pods), random).scale_ups;
}

void ClusterAutoscaler::request_nodes(const nodepools::ScaleUpInfo& scale_up) {
  STOWAGE_CHECK(!cluster_.is_in_what_if());
  scale_up_executor_.grow(groups_.edit(*scale_up.group), scale_up.nodes);
}

std::vector<NodeId> ClusterAutoscaler::unneeded_nodes() const {
  std::vector<NodeId> nodes;
  if (scale_down_)
    std::ranges::transform(scale_down_->unneeded().all(), std::back_inserter(nodes), &UnneededNodes::Entry::node);
  return nodes;
}

bool ClusterAutoscaler::has_pools_to_resize() const {
  return context_.options.resizes_pools &&
         (!cluster_.all<NodePool>().empty() || nodepools::may_provision(cluster_, context_.options));
}

Requeue ClusterAutoscaler::next_scan() const {
  Requeue due = scale_down_->next_scan();
  due.include(timers_);
  if (scanned_changes_ != tracker_->changes() || scale_up_executor_.has_new_result() || provisioner_.has_new_result())
    due.work = kInfinitePast;
  return {tick_for(due.work), tick_for(due.periodic)};
}

Instant ClusterAutoscaler::tick_for(Instant time) const {
  if (time == kNever) return kNever;
  const Duration interval = context_.options.scan_interval;
  const Duration wait = std::max({time, cluster_.now(), last_scan_ + 1ms}) - last_scan_;
  return last_scan_ + (wait + interval - 1ms) / interval * interval;
}

void ClusterAutoscaler::run_once() {
  last_scan_ = cluster_.now();
  scanned_changes_ = tracker_->changes();
  timers_ = {};
  groups_.refresh();
  scale_up_executor_.follow_requests();
  const std::vector<PodId>& waiting = tracker_->waiting();
  if (waiting.empty()) last_no_scale_up_.clear();

  ScaleUpPlan plan;
  ProvisioningPlan provisions;
  std::vector<ScaleDownPlanner::NodeToRemove> removals;
  bool awaits_capacity = !waiting.empty();
  if (groups_.cluster_is_healthy()) {
    nodepools::ProjectedSnapshot snapshot(context_, groups_, waiting, scale_down_->leaving());
    const std::vector<nodepools::EquivalentPods> eligible = old_enough(snapshot.still_unschedulable());
    // A node that is about to lose its taint may have room for the pods.
    const bool must_wait = is_burst_going_on(eligible) || (!eligible.empty() && scale_down_->is_releasing());
    if (!eligible.empty() && !must_wait) {
      plan = plan_scale_up(snapshot, eligible, random_);
      provisions = provisioner_.plan(snapshot, eligible, plan);
    }
    const bool provisions_none = provisions.launches.empty();
    if (plan.scale_ups.empty() && provisions_none && context_.options.enforce_min_size)
      plan.scale_ups = plan_scale_up_to_min_size(snapshot);
    removals = scale_down_->nodes_to_delete(snapshot, plan.scale_ups.empty() && provisions_none && !must_wait);
    if (must_wait) timers_.work = cluster_.now();
    const bool is_idle = plan.scale_ups.empty() && provisions_none && removals.empty() && !must_wait;
    MigrationStep step =
        plan_active_migration(snapshot, provisioner_, random_, is_idle && scale_down_->leaving().empty());
    if (step.drain) removals.push_back(std::move(*step.drain));
    if (!step.scale_up.scale_ups.empty()) plan = std::move(step.scale_up);
    if (!step.provisions.launches.empty()) provisions = std::move(step.provisions);
    awaits_capacity |= step.has_nodes_to_replace;
  } else {
    cluster_.record(
        nodepools::scaling_warning(nodepools::autoscaler_status_ref(), "ClusterUnhealthy", "Cluster is unhealthy"));
    scale_down_->clear_unneeded_nodes();
  }
  grow(plan);
  provisioner_.execute(provisions);
  record_no_scale_up(plan);
  scale_down_->start_deletion(removals);

  timers_.work = std::min({timers_.work, scale_up_executor_.next_deadline(), groups_.next_startup_deadline()});
  // A shortage can last for ever.
  if (awaits_capacity || context_.options.enforce_min_size) timers_.periodic = scale_up_executor_.next_backoff_end();
  const Instant next_empty_pool = provisioner_.remove_empty_pools();
  if (!awaits_capacity) timers_.work = std::min(timers_.work, next_empty_pool);
}

std::vector<nodepools::EquivalentPods> ClusterAutoscaler::old_enough(std::vector<nodepools::EquivalentPods> sets) {
  static const Symbol kOwnDelay{"cluster-autoscaler.kubernetes.io/pod-scale-up-delay"};
  for (nodepools::EquivalentPods& set : sets) {
    const Duration own_delay =
        parse_duration(cluster_[set.front()].cls->annotations.get(kOwnDelay).view()).value_or(0s);
    const Duration delay = std::max(own_delay, context_.options.new_pod_scale_up_delay);
    if (delay <= 0s) continue;
    std::erase_if(set, [&](PodId pod) {
      const Instant eligible_at = cluster_[pod].created + delay;
      if (eligible_at > cluster_.now()) timers_.work = std::min(timers_.work, eligible_at);
      return eligible_at > cluster_.now();
    });
  }
  std::erase_if(sets, [](const nodepools::EquivalentPods& set) { return set.empty(); });
  return sets;
}

bool ClusterAutoscaler::is_burst_going_on(std::span<const nodepools::EquivalentPods> sets) const {
  Instant oldest = kNever;
  Instant oldest_with_gpu = kNever;
  for (const nodepools::EquivalentPods& set : sets) {
    const bool wants_gpu = cluster_[set.front()].cls->requests.resources.get(known::kNvidiaGpu) > 0;
    if (!wants_gpu && oldest <= cluster_.now() - kBurstWait) continue;
    for (const PodId pod : set) {
      oldest = std::min(oldest, cluster_[pod].created);
      if (wants_gpu) oldest_with_gpu = std::min(oldest_with_gpu, cluster_[pod].created);
    }
  }
  // A pod from the future, as under --now, is not waited for.
  const auto is_within = [&](Instant created, Duration wait) {
    return created <= cluster_.now() && cluster_.now() - created < wait;
  };
  return is_within(oldest, kBurstWait) || is_within(oldest_with_gpu, kGpuBurstWait);
}

void ClusterAutoscaler::grow_group(nodepools::NodeGroupState& state, int nodes) {
  scale_up_executor_.grow(state, nodes);
  scale_down_->register_scale_up(state);
}

void ClusterAutoscaler::grow(const ScaleUpPlan& plan) {
  std::vector<std::string> parts;
  for (const nodepools::ScaleUpInfo& scale_up : plan.scale_ups) {
    nodepools::NodeGroupState& state = groups_.edit(*scale_up.group);
    const NodeGroup& group = groups_.group(state);
    const int size = groups_.target(state);
    parts.push_back(fmt::format("{{{} {}->{} (max: {})}}", group.name, size, size + scale_up.nodes, group.max_nodes));
    grow_group(state, scale_up.nodes);
  }
  if (!parts.empty()) record_triggered_scale_up(cluster_, plan.helped, fmt::format("[{}]", absl::StrJoin(parts, " ")));
}

void ClusterAutoscaler::record_no_scale_up(const ScaleUpPlan& plan) {
  for (const ScaleUpPlan::NoScaleUpInfo& info : plan.remain_unschedulable) {
    const std::string message = "pod didn't trigger scale-up: " + info.reasons;
    const uint64_t digest = stable_hash(message);
    for (const PodId pod : info.pods) {
      if (std::exchange(last_no_scale_up_[pod], digest) != digest) {
        cluster_.record(nodepools::scaling_event(ref_to(cluster_[pod]), "NotTriggerScaleUp", message));
      }
      if (!cluster_.events().keeps_routine()) break;
    }
  }
}

}  // namespace stowage::clusterautoscaler
