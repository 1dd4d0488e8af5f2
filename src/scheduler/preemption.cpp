#include "scheduler/preemption.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <tuple>

#include "scheduler/scorer.h"

namespace stowage::scheduler {
namespace {

constexpr std::string_view kNoVictims = "No preemption victims found for incoming pod";

struct PreemptionCandidate {
  NodeId node;
  std::vector<PodId> victims;  // the most important first
  int pdb_violations = 0;
};

Instant start_of(const Cluster& cluster, const Pod& pod) { return pod.started != kNever ? pod.started : cluster.now(); }

void sort_by_importance(const Cluster& cluster, std::vector<PodId>& pods) {
  const auto key = [&](PodId id) {
    const Pod& pod = cluster[id];
    return std::tuple(-int64_t{pod.cls->priority}, start_of(cluster, pod), pod.serial);
  };
  std::sort(pods.begin(), pods.end(), [&](PodId a, PodId b) { return key(a) < key(b); });
}

// Moves to the front the pods whose deletion, in this order, would violate a budget, and returns their number.
size_t put_pdb_violating_first(const Cluster& cluster, std::vector<PodId>& pods) {
  absl::flat_hash_map<PdbId, int> spent;
  std::vector<PodId> violating;
  std::vector<PodId> others;
  for (const PodId id : pods) {
    const PodClass& cls = *cluster[id].cls;
    bool overdraws = false;
    for (const PdbId budget : cluster.budgets_of(cls)) {
      // Unlike eviction, preemption lets an empty selector match nothing, and nothing match a pod without labels.
      if (cls.labels.empty() || cluster[budget].selector->empty()) continue;
      if (++spent[budget] > cluster[budget].disruptions_allowed()) overdraws = true;
    }
    (overdraws ? violating : others).push_back(id);
  }
  pods = violating;
  pods.insert(pods.end(), others.begin(), others.end());
  return violating.size();
}

// SelectVictimsOnNode: removes every pod of lower priority, then reprieves as many as leave the preemptor fitting.
std::optional<PreemptionCandidate> select_victims_on_node(FilterWithNominatedPods& filters, NodeId node,
                                                          ReasonCounts& failures) {
  const Cluster& cluster = filters.cluster();
  std::vector<PodId> lower;
  for (const PodId id : cluster.node_info(node).pods) {
    if (cluster[id].cls->priority < filters.pod().cls->priority) lower.push_back(id);
  }
  if (lower.empty()) {
    failures.add(kNoVictims);
    return std::nullopt;
  }

  NodeInfo node_info = cluster.node_info(node);
  const auto remove_pod = [&](PodId id) {
    node_info.remove(id, cluster[id].cls->requests);
    filters.plugins().remove_pod(cluster[id], node);
  };
  const auto add_pod = [&](PodId id) {
    node_info.add(id, cluster[id].cls->requests);
    filters.plugins().add_pod(cluster[id], node);
  };
  std::ranges::for_each(lower, remove_pod);
  if (const FilterStatus why = filters.check(node, node_info); why != FilterStatus::kNone) {
    failures.add(filters, node, node_info, why);
    std::ranges::for_each(lower, add_pod);
    return std::nullopt;
  }

  sort_by_importance(cluster, lower);
  const size_t violating_count = put_pdb_violating_first(cluster, lower);
  PreemptionCandidate candidate{.node = node};
  for (size_t i = 0; i < lower.size(); ++i) {
    add_pod(lower[i]);
    if (filters.check(node, node_info) == FilterStatus::kNone) continue;
    remove_pod(lower[i]);
    candidate.victims.push_back(lower[i]);
    if (i < violating_count) ++candidate.pdb_violations;
  }
  std::ranges::for_each(candidate.victims, add_pod);
  sort_by_importance(cluster, candidate.victims);
  return candidate;
}

// pickOneNodeForPreemption: the lowest wins.
auto preemption_cost(const Cluster& cluster, const PreemptionCandidate& candidate, uint64_t seed) {
  // The offset makes every victim count, also one of negative priority.
  int64_t priorities = 0;
  for (const PodId id : candidate.victims) priorities += cluster[id].cls->priority + (int64_t{1} << 31);
  const Pod& highest = cluster[candidate.victims.front()];
  return std::tuple(candidate.pdb_violations, highest.cls->priority, priorities, candidate.victims.size(),
                    -start_of(cluster, highest).time_since_epoch(), tie_rank(cluster[candidate.node], seed));
}

bool awaits_earlier_victims(const FilterWithNominatedPods& filters, std::span<const NodeId> resolvable_nodes) {
  const Cluster& cluster = filters.cluster();
  const NodeId node = cluster.find_node(filters.pod().nominated_node);
  if (std::find(resolvable_nodes.begin(), resolvable_nodes.end(), node) == resolvable_nodes.end()) return false;
  const std::vector<PodId>& pods = cluster.node_info(node).pods;
  return std::ranges::any_of(pods, [&](PodId id) {
    return cluster[id].preempted && cluster[id].is_terminating() &&
           cluster[id].cls->priority < filters.pod().cls->priority;
  });
}

// In a large cluster the search starts at a random node and stops once it has enough to choose from.
std::vector<PreemptionCandidate> dry_run_preemption(FilterWithNominatedPods& filters, const SchedulerProfile& profile,
                                                    std::span<const NodeId> resolvable_nodes, uint64_t seed,
                                                    ReasonCounts& failures) {
  const size_t enough =
      std::max<size_t>(resolvable_nodes.size() * profile.min_candidate_percentage / 100, profile.min_candidates);
  const size_t start = stable_hash(filters.pod().name, seed) % resolvable_nodes.size();
  std::vector<PreemptionCandidate> candidates;
  bool found_non_violating = false;
  for (size_t i = 0; i < resolvable_nodes.size() && !(found_non_violating && candidates.size() >= enough); ++i) {
    std::optional<PreemptionCandidate> candidate =
        select_victims_on_node(filters, resolvable_nodes[(start + i) % resolvable_nodes.size()], failures);
    if (!candidate || candidate->victims.empty()) continue;
    found_non_violating = found_non_violating || candidate->pdb_violations == 0;
    candidates.push_back(std::move(*candidate));
  }
  return candidates;
}

}  // namespace

PreemptionResult plan_preemption(FilterWithNominatedPods& filters, const SchedulerProfile& profile,
                                 std::span<const NodeId> resolvable_nodes, uint64_t seed) {
  const Cluster& cluster = filters.cluster();
  if (filters.pod().spec().preemption_policy == PreemptionPolicy::kNever) {
    return {.why_not = "not eligible due to preemptionPolicy=Never.", .keeps_nomination = true};
  }
  if (awaits_earlier_victims(filters, resolvable_nodes)) {
    return {.why_not = "not eligible due to a terminating pod on the nominated node.", .keeps_nomination = true};
  }

  ReasonCounts failures;
  failures.add("Preemption is not helpful for scheduling",
               static_cast<int>(cluster.nodes().size() - resolvable_nodes.size()));
  std::vector<PreemptionCandidate> candidates;
  if (resolvable_nodes.empty() || !cluster.has_pods_below(filters.pod().cls->priority)) {
    failures.add(kNoVictims, static_cast<int>(resolvable_nodes.size()));
  } else {
    candidates = dry_run_preemption(filters, profile, resolvable_nodes, seed, failures);
  }
  if (candidates.empty()) return {.why_not = failures.message(cluster.nodes().size())};

  PreemptionCandidate& best = *std::min_element(
      candidates.begin(), candidates.end(), [&](const PreemptionCandidate& a, const PreemptionCandidate& b) {
        return preemption_cost(cluster, a, seed) < preemption_cost(cluster, b, seed);
      });
  return {.node = best.node, .victims = std::move(best.victims)};
}

}  // namespace stowage::scheduler
