#include "scheduler/preemption.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <tuple>

#include "scheduler/scorer.h"

namespace stowage::scheduler {
namespace {

// Moves to the front the pods whose deletion, in this order, would violate a budget, and returns their number.
size_t put_pdb_violating_first(const Cluster& cluster, std::vector<PodId>& pods) {
  absl::flat_hash_map<PdbId, int> spent;
  std::vector<PodId> violating;
  std::vector<PodId> others;
  for (const PodId id : pods) {
    const PodClass& cls = *cluster[id].cls;
    bool overdraws = false;
    for (const PdbId budget : cluster.budgets_of(cls)) {
      if (!protects_from_preemption(cluster[budget], cls)) continue;
      if (++spent[budget] > cluster[budget].disruptions_allowed()) overdraws = true;
    }
    (overdraws ? violating : others).push_back(id);
  }
  pods = violating;
  pods.insert(pods.end(), others.begin(), others.end());
  return violating.size();
}

}  // namespace

void sort_by_importance(const Cluster& cluster, std::vector<PodId>& pods) {
  thread_local std::vector<std::tuple<int64_t, Instant, uint32_t, PodId>> keyed;
  keyed.clear();
  for (const PodId id : pods) {
    const Pod& pod = cluster[id];
    keyed.emplace_back(-int64_t{pod.cls->priority}, start_of(cluster, pod), pod.serial, id);
  }
  std::sort(keyed.begin(), keyed.end());
  std::ranges::transform(keyed, pods.begin(), [](const auto& key) { return std::get<PodId>(key); });
}

// Removes every pod of lower priority, then reprieves as many as leave the preemptor fitting.
bool PreemptionDryRun::try_node(NodeId node, BestCandidate& best) {
  const Cluster& cluster = filters_.cluster();
  std::vector<PodId> lower;
  for (const PodId id : cluster.node_info(node).pods) {
    if (cluster[id].cls->priority < filters_.pod().cls->priority) lower.push_back(id);
  }
  if (lower.empty()) {
    ++nodes_without_victims_;
    return false;
  }

  NodeInfo node_info = cluster.node_info(node);
  const auto remove_pod = [&](PodId id) {
    node_info.remove(id, *cluster[id].cls);
    filters_.plugins().remove_pod(cluster[id], node);
  };
  const auto add_pod = [&](PodId id) {
    node_info.add(id, *cluster[id].cls);
    filters_.plugins().add_pod(cluster[id], node);
  };
  std::ranges::for_each(lower, remove_pod);
  if (const FilterStatus why = filters_.check(node, node_info); why != FilterStatus::kNone) {
    failures_.add(filters_, node, node_info, why);
    std::ranges::for_each(lower, add_pod);
    return false;
  }

  sort_by_importance(cluster, lower);
  const size_t violating_count = put_pdb_violating_first(cluster, lower);
  BestCandidate candidate{.node = node, .cost = {.rank = tie_rank(cluster[node], seed_)}};
  for (size_t i = 0; i < lower.size(); ++i) {
    add_pod(lower[i]);
    if (filters_.check(node, node_info) == FilterStatus::kNone) continue;
    remove_pod(lower[i]);
    candidate.victims.push_back(lower[i]);
    const Pod& victim = cluster[lower[i]];
    candidate.cost.add_victim(victim.cls->priority, start_of(cluster, victim), i < violating_count);
  }
  std::ranges::for_each(candidate.victims, add_pod);
  if (candidate.victims.empty()) return false;
  if (best.is_beaten_by(candidate.cost)) {
    best = std::move(candidate);
    sort_by_importance(cluster, best.victims);
  }
  return true;
}

ReasonCounts PreemptionDryRun::take_failures() {
  failures_.add("No preemption victims found for incoming pod", static_cast<int>(nodes_without_victims_));
  return std::move(failures_);
}

bool PreemptionDryRun::awaits_earlier_victims(const BitSet& resolvable_nodes) const {
  const Cluster& cluster = filters_.cluster();
  const NodeId node = cluster.find_node(filters_.pod().nominated_node);
  if (!node || !resolvable_nodes.contains(node.index)) return false;
  return std::ranges::any_of(cluster.node_info(node).pods, [&](PodId id) {
    return cluster[id].preempted && cluster[id].is_terminating() &&
           cluster[id].cls->priority < filters_.pod().cls->priority;
  });
}

PreemptionResult PreemptionDryRun::plan(const SchedulerProfile& profile, const BitSet& resolvable_nodes) {
  const Pod& pod = filters_.pod();
  if (pod.spec().preemption_policy == PreemptionPolicy::kNever) {
    return {.why_not = "not eligible due to preemptionPolicy=Never.", .keeps_nomination = true};
  }
  if (awaits_earlier_victims(resolvable_nodes)) {
    return {.why_not = "not eligible due to a terminating pod on the nominated node.", .keeps_nomination = true};
  }

  const int64_t nodes = resolvable_nodes.count();
  BestCandidate best;
  if (nodes == 0 || !cluster().has_pods_below(pod.cls->priority)) {
    nodes_without_victims_ = nodes;
  } else {
    // In a large cluster the search starts at a random node and stops once it has enough to choose from.
    const int64_t enough = std::max<int64_t>(nodes * profile.min_candidate_percentage / 100, profile.min_candidates);
    const size_t start =
        resolvable_nodes.nth(static_cast<int64_t>(stable_hash(pod.name, seed_) % static_cast<uint64_t>(nodes)));
    BitSet slots = resolvable_nodes;
    rule_out(slots);
    int64_t candidates = 0;
    const auto ends_search = [&](uint32_t slot) {
      if (try_node(cluster().nodes().id_at(slot), best)) ++candidates;
      return best.node && best.cost.pdb_violations == 0 && candidates >= enough;
    };
    if (!slots.any_of(start, slots.limit(), ends_search)) slots.any_of(0, start, ends_search);
  }
  if (best.node) return {.node = best.node, .victims = std::move(best.victims)};

  ReasonCounts failures = take_failures();
  failures.add("Preemption is not helpful for scheduling", static_cast<int>(std::ssize(cluster().nodes()) - nodes));
  return {.why_not = failures.message(cluster())};
}

}  // namespace stowage::scheduler
