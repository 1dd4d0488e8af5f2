#include "clusterautoscaler/unneeded_nodes.h"

#include <algorithm>

#include "base/check.h"
#include "model/disruption.h"
#include "nodepools/pools.h"
#include "state/prefetch.h"

namespace stowage::clusterautoscaler {
namespace {

// The work that one scan pays for: enough to try moving about 150 pods. A larger review spreads its cost over the
// following scans. Nodes are checked again as they are removed, so this delays timers and never risks a pod.
constexpr int64_t kUpdateStepsPerScan = 10'000;
constexpr int64_t kMaxUpdateGapInScans = 30;
// A long queue of drains takes hours. Its nodes are tried again once this part of it may have gone,
// and until then new nodes only fill the places that have come free.
constexpr int64_t kFullReviewsPerQueue = 4;

}  // namespace

Instant UnneededNodes::next_update() const {
  if (!context_.options.scale_down_enabled) return kNever;
  return std::max(seen_changes_ != tracker_.placement_changes() ? kInfinitePast : timer_, not_before_);
}

void UnneededNodes::update(const nodepools::ProjectedSnapshot& snapshot) {
  const nodepools::AutoscalerOptions& options = context_.options;
  seen_changes_ = tracker_.placement_changes();
  timer_ = kNever;
  const std::vector<Entry> candidates = list_candidates();
  const std::vector<Entry> extra = list_extra_candidates();
  entries_.clear();
  const absl::flat_hash_map<NodeId, Instant> listed = std::exchange(since_, {});
  const Instant now = context_.cluster.now();
  const bool is_full_review = now >= room_holds_until_ || std::ssize(listed) < drains_with_room_ / 2;
  if (candidates.empty() && extra.empty()) return;

  // More than this could not be removed in the time that the next ones need to wait anyway.
  const int64_t most =
      options.max_scale_down_parallelism * (std::max<int64_t>(options.unneeded_time / options.scan_interval, 1) + 1);
  nodepools::RemovalSimulator simulator(context_, snapshot.destinations());
  int64_t drains = 0;
  for (const Entry& candidate : candidates) {
    const bool is_late = std::ssize(entries_) >= most || (!is_full_review && drains >= drains_with_room_);
    if (is_late && !groups_.of(candidate.node)->options.zero_or_max_node_scaling) continue;
    if (&candidate != &candidates.back()) prefetch_node(context_.cluster, (&candidate + 1)->node);
    if (!may_go(candidate.node)) continue;
    if (!is_full_review && listed.contains(candidate.node)) {
      simulator.assume_drained(candidate.node);
    } else if (!simulate_removal(simulator, candidate.node)) {
      continue;
    }
    entries_.push_back(candidate);
    drains += candidate.is_empty ? 0 : 1;
  }
  std::vector<const nodepools::NodeGroupState*> full;
  for (const Entry& candidate : extra) {
    // Most such nodes are needed, so a group's fuller nodes are not tried once one has failed.
    const nodepools::NodeGroupState* state = groups_.of(candidate.node);
    if (std::ssize(entries_) >= most || std::ranges::find(full, state) != full.end()) continue;
    const nodepools::RemovalResult verdict = simulator.drain(candidate.node);
    if (verdict.reason == nodepools::UnremovableReason::kNoPlaceToMovePods) full.push_back(state);
    if (verdict.can_go()) entries_.push_back(candidate);
  }
  for (const Entry& entry : entries_) since_[entry.node] = entry.since;
  if (!is_full_review) {
    not_before_ = now + gap_;
    // The next full review may find room for more.
    wake_at(room_holds_until_);
    return;
  }
  gap_ = std::min(simulator.steps() / kUpdateStepsPerScan, kMaxUpdateGapInScans) * options.scan_interval;
  not_before_ = now + gap_;
  const int64_t queue_scans = drains / std::max(options.max_drain_parallelism, 1) / kFullReviewsPerQueue;
  drains_with_room_ = drains;
  room_holds_until_ = queue_scans > kMaxUpdateGapInScans ? now + queue_scans * options.scan_interval : now;
}

UnneededNodes::Usage UnneededNodes::usage_of(NodeId node) const {
  if (!node) return {};
  const nodepools::Utilization use = utilization(node);
  return {use.share, use.is_low(), use.is_low() && !nodepools::has_pods_to_move(context_.cluster, node)};
}

void UnneededNodes::update_usages() {
  const Cluster& cluster = context_.cluster;
  const std::pair key(tracker_.ownership_changes(), groups_.groups_generation());
  if (std::exchange(usages_key_, key) != key) usage_generations_.clear();
  const std::span<const uint64_t> generations = cluster.node_info_generations();
  usages_.resize(generations.size());
  usage_generations_.resize(generations.size());
  for (size_t slot = 0; slot < generations.size(); ++slot) {
    const NodeId id = cluster.nodes().id_at(slot);
    if (id && tracker_.has_terminating_pods(id)) {
      // Such pods stop counting as time passes.
      for (const PodId pod : cluster.node_info(id).pods) wake_at(nodepools::written_off_at(cluster[pod]));
      usages_[slot] = usage_of(id);
      usage_generations_[slot] = 0;
    } else if (std::exchange(usage_generations_[slot], generations[slot]) != generations[slot]) {
      usages_[slot] = usage_of(id);
    }
    STOWAGE_CHECK(usages_[slot] == usage_of(id));
  }
}

// Lists the idle nodes of the groups that may shrink. Only those that are then tried need the rest of `may_go`.
std::vector<UnneededNodes::Entry> UnneededNodes::list_candidates() {
  const Cluster& cluster = context_.cluster;
  update_usages();
  absl::erase_if(unremovable_, [&](const auto& unremovable) { return cluster.get(unremovable.first) == nullptr; });
  for (auto next = unremovable_.begin(); next != unremovable_.end();) {
    const NodeId id = (next++)->first;  // awaits_recheck may erase it
    if ((!usages_[id.index].is_low || !may_go(id)) && awaits_recheck(id)) unremovable_.at(id).would_fail_again = false;
  }

  std::vector<bool> may_shrink;
  for (const nodepools::NodeGroupState& state : groups_.all()) {
    may_shrink.push_back(!nodepools::is_at_minimum(groups_.pool(state), state.index));
  }
  std::vector<std::pair<double, Entry>> ranked;
  for (size_t slot = 0; slot < usages_.size(); ++slot) {
    if (!usages_[slot].is_low) continue;
    const NodeId id = cluster.nodes().id_at(slot);
    const nodepools::NodeGroupState* state = groups_.of(id);
    if (state == nullptr || !may_shrink[state - groups_.all().data()]) continue;
    ranked.emplace_back(usages_[slot].share, Entry{id, unneeded_since(id), usages_[slot].is_empty});
  }
  std::ranges::sort(ranked, {}, [](const std::pair<double, Entry>& item) {
    return std::tuple(!item.second.is_empty, item.second.since, item.first, item.second.node.index);
  });
  std::vector<Entry> candidates;
  candidates.reserve(ranked.size());
  for (const auto& item : ranked) candidates.push_back(item.second);
  return candidates;
}

std::vector<UnneededNodes::Entry> UnneededNodes::list_extra_candidates() {
  std::vector<Entry> extra;
  extra_.clear();
  const nodepools::ExtraScaleDownCandidates listed = hooks_.extra_candidates();
  for (const NodeId node : listed.nodes) {
    if (utilization(node).is_low() || !may_go(node)) continue;
    extra.push_back({node, unneeded_since(node)});
    extra_.insert(node);
  }
  std::ranges::stable_sort(extra, {}, &Entry::since);
  wake_at(listed.recheck_at);
  return extra;
}

Instant UnneededNodes::unneeded_since(NodeId node) const {
  const auto known = since_.find(node);
  return known != since_.end() ? known->second : context_.cluster.now();
}

bool UnneededNodes::is_candidate(NodeId node) const {
  return (utilization(node).is_low() || extra_.contains(node)) && may_go(node);
}

bool UnneededNodes::may_go(NodeId node) const {
  const nodepools::NodeGroupState* state = groups_.of(node);
  if (state == nullptr || nodepools::is_at_minimum(groups_.pool(*state), state->index)) return false;
  const Node& row = context_.cluster[node];
  return !row.meta.name.view().starts_with(nodepools::kTemplateNodePrefix) && !groups_.is_starting(row) &&
         nodepools::node_unremovable_reasons(context_.cluster, row, context_.options).empty() &&
         !nodepools::is_undeletable(context_.cluster, row);
}

nodepools::Utilization UnneededNodes::utilization(NodeId node) const {
  const nodepools::AutoscalerOptions& options = context_.options;
  const NodeGroupOptions& own = nodepools::group_options_of(context_.cluster, context_.cluster[node]);
  const bool ignores_some = own.ignore_daemonsets_utilization.value_or(options.ignore_daemonsets_utilization) ||
                            options.ignore_mirror_pods_utilization || tracker_.has_terminating_pods(node);
  return (ignores_some ? nodepools::utilization_of : nodepools::plain_utilization_of)(context_.cluster, node, options);
}

bool UnneededNodes::awaits_recheck(NodeId node) {
  const auto found = unremovable_.find(node);
  if (found == unremovable_.end()) return false;
  Unremovable& unremovable = found->second;
  const Instant now = context_.cluster.now();
  const Duration period = context_.options.unremovable_recheck_timeout;
  // The rechecks that were slept through would have failed, each starting another rest.
  if (unremovable.would_fail_again && unremovable.recheck < now && period > 0s) {
    unremovable.recheck += (now - unremovable.recheck + period - 1ms) / period * period;
  }
  if (now < unremovable.recheck) return true;
  unremovable_.erase(found);
  return false;
}

bool UnneededNodes::simulate_removal(nodepools::RemovalSimulator& simulator, NodeId node) {
  const bool is_waiting = awaits_recheck(node);
  // A resting node is tried too, so that nobody wakes for a recheck that is bound to fail.
  const nodepools::RemovalResult verdict = is_waiting ? simulator.probe(node) : simulator.drain(node);
  if (verdict.block == nodepools::BlockingPodReason::kUnmovableKubeSystemPod) {
    wake_at(nodepools::stops_blocking_at(context_.cluster[verdict.pod], context_.options));
  }
  if (verdict.block == nodepools::BlockingPodReason::kDoNotDisrupt)
    wake_at(do_not_disrupt_until(context_.cluster[verdict.pod]));
  if (is_waiting) {
    Unremovable& unremovable = unremovable_[node];
    unremovable.would_fail_again = !verdict.can_go();
    unremovable.block = verdict.block;
    if (verdict.can_go()) wake_at(unremovable.recheck);
  } else if (!verdict.can_go()) {
    unremovable_[node] = {.recheck = context_.cluster.now() + context_.options.unremovable_recheck_timeout,
                          .block = verdict.block};
  }
  return !is_waiting && verdict.can_go();
}

nodepools::IdleReason UnneededNodes::idle_reason(NodeId node) const {
  if (contains(node)) return nodepools::IdleReason::kUnneeded;
  const auto found = unremovable_.find(node);
  if (found == unremovable_.end() || !found->second.would_fail_again) return nodepools::IdleReason::kNotYetTried;
  return nodepools::idle_reason_of(found->second.block);
}

void UnneededNodes::wake_at(Instant time) {
  if (time > context_.cluster.now()) timer_ = std::min(timer_, time);
}

void UnneededNodes::drop(NodeId node) {
  since_.erase(node);
  std::erase_if(entries_, [&](const Entry& entry) { return entry.node == node; });
  seen_changes_ = 0;
}

void UnneededNodes::clear() {
  entries_.clear();
  since_.clear();
  seen_changes_ = tracker_.placement_changes();
  timer_ = kNever;
}

}  // namespace stowage::clusterautoscaler
