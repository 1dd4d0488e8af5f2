#include "scheduler/preemption.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <tuple>

#include "scheduler/reason_counts.h"
#include "scheduler/scorer.h"

namespace stowage::scheduler {
namespace {

constexpr std::string_view kNoVictims = "No preemption victims found for incoming pod";

struct Clearing {
  NodeId node;
  std::vector<PodId> victims;  // the most important first
  int budget_violations = 0;
};

Instant start_of(const Cluster& cluster, const Pod& pod) { return pod.started != kNever ? pod.started : cluster.now(); }

void sort_by_importance(const Cluster& cluster, std::vector<PodId>& pods) {
  const auto key = [&](PodId id) {
    const Pod& pod = cluster[id];
    return std::tuple(-int64_t{pod.cls->priority}, start_of(cluster, pod), pod.serial);
  };
  std::sort(pods.begin(), pods.end(), [&](PodId a, PodId b) { return key(a) < key(b); });
}

// Moves to the front the pods whose deletion, in this order, would overdraw a budget, and says how many they are.
size_t put_protected_first(const Cluster& cluster, std::vector<PodId>& pods) {
  absl::flat_hash_map<PdbId, int> spent;
  std::vector<PodId> protected_pods;
  std::vector<PodId> others;
  for (const PodId id : pods) {
    const PodClass& cls = *cluster[id].cls;
    bool overdraws = false;
    for (const PdbId budget : cluster.budgets_of(cls)) {
      // Unlike eviction, preemption lets an empty selector match nothing, and nothing match a pod without labels.
      if (cls.labels.empty() || cluster[budget].selector->empty()) continue;
      if (++spent[budget] > cluster[budget].disruptions_allowed()) overdraws = true;
    }
    (overdraws ? protected_pods : others).push_back(id);
  }
  pods = protected_pods;
  pods.insert(pods.end(), others.begin(), others.end());
  return protected_pods.size();
}

// Takes off every pod of lower priority, then gives back as many as the preemptor can live with.
std::optional<Clearing> clear_node(FilterWithNominatedPods& judge, NodeId node, ReasonCounts& failures) {
  const Cluster& cluster = judge.cluster();
  std::vector<PodId> lower;
  for (const PodId id : cluster.node_info(node).pods) {
    if (cluster[id].cls->priority < judge.pod().cls->priority) lower.push_back(id);
  }
  if (lower.empty()) {
    failures.add(kNoVictims);
    return std::nullopt;
  }

  NodeInfo node_info = cluster.node_info(node);
  const auto take_off = [&](PodId id) {
    node_info.remove(id, cluster[id].cls->requests);
    judge.filters().count(cluster[id], node, -1);
  };
  const auto give_back = [&](PodId id) {
    node_info.add(id, cluster[id].cls->requests);
    judge.filters().count(cluster[id], node, +1);
  };
  std::for_each(lower.begin(), lower.end(), take_off);
  if (const FilterStatus why = judge.check(node, node_info); why != FilterStatus::kNone) {
    failures.add(judge, node, node_info, why);
    std::for_each(lower.begin(), lower.end(), give_back);
    return std::nullopt;
  }

  sort_by_importance(cluster, lower);
  const size_t protected_count = put_protected_first(cluster, lower);
  Clearing clearing{.node = node};
  for (size_t i = 0; i < lower.size(); ++i) {
    give_back(lower[i]);
    if (judge.check(node, node_info) == FilterStatus::kNone) continue;
    take_off(lower[i]);
    clearing.victims.push_back(lower[i]);
    if (i < protected_count) ++clearing.budget_violations;
  }
  std::for_each(clearing.victims.begin(), clearing.victims.end(), give_back);
  sort_by_importance(cluster, clearing.victims);
  return clearing;
}

// The lower the better.
auto harm_of(const Cluster& cluster, const Clearing& clearing, uint64_t seed) {
  // The offset makes every victim count, also one of negative priority.
  int64_t priorities = 0;
  for (const PodId id : clearing.victims) priorities += cluster[id].cls->priority + (int64_t{1} << 31);
  const Pod& foremost = cluster[clearing.victims.front()];
  return std::tuple(clearing.budget_violations, foremost.cls->priority, priorities, clearing.victims.size(),
                    -start_of(cluster, foremost).time_since_epoch(), tie_rank(cluster[clearing.node], seed));
}

bool awaits_earlier_victims(const FilterWithNominatedPods& judge, std::span<const NodeId> promising) {
  const Cluster& cluster = judge.cluster();
  const NodeId node = cluster.find_node(judge.pod().nominated_node);
  if (std::find(promising.begin(), promising.end(), node) == promising.end()) return false;
  const std::vector<PodId>& pods = cluster.node_info(node).pods;
  return std::any_of(pods.begin(), pods.end(), [&](PodId id) {
    return cluster[id].preempted && cluster[id].is_terminating() &&
           cluster[id].cls->priority < judge.pod().cls->priority;
  });
}

// In a large cluster the search starts at a random node and stops once it has enough to choose from.
std::vector<Clearing> find_clearings(FilterWithNominatedPods& judge, const SchedulerProfile& profile,
                                     std::span<const NodeId> promising, uint64_t seed, ReasonCounts& failures) {
  const size_t enough =
      std::max<size_t>(promising.size() * profile.min_candidate_percentage / 100, profile.min_candidates);
  const size_t start = stable_hash(judge.pod().name, seed) % promising.size();
  std::vector<Clearing> clearings;
  bool spares_budgets = false;
  for (size_t i = 0; i < promising.size() && !(spares_budgets && clearings.size() >= enough); ++i) {
    std::optional<Clearing> clearing = clear_node(judge, promising[(start + i) % promising.size()], failures);
    if (!clearing || clearing->victims.empty()) continue;
    spares_budgets = spares_budgets || clearing->budget_violations == 0;
    clearings.push_back(std::move(*clearing));
  }
  return clearings;
}

}  // namespace

Preemption plan_preemption(FilterWithNominatedPods& judge, const SchedulerProfile& profile,
                           std::span<const NodeId> promising, uint64_t seed) {
  const Cluster& cluster = judge.cluster();
  if (judge.pod().spec().preemption_policy == PreemptionPolicy::kNever) {
    return {.why_not = "not eligible due to preemptionPolicy=Never.", .keeps_nomination = true};
  }
  if (awaits_earlier_victims(judge, promising)) {
    return {.why_not = "not eligible due to a terminating pod on the nominated node.", .keeps_nomination = true};
  }

  ReasonCounts failures;
  failures.add("Preemption is not helpful for scheduling", static_cast<int>(cluster.nodes().size() - promising.size()));
  std::vector<Clearing> clearings;
  if (promising.empty() || !cluster.has_pods_below(judge.pod().cls->priority)) {
    failures.add(kNoVictims, static_cast<int>(promising.size()));
  } else {
    clearings = find_clearings(judge, profile, promising, seed, failures);
  }
  if (clearings.empty()) return {.why_not = failures.sentence(cluster.nodes().size())};

  Clearing& mildest = *std::min_element(clearings.begin(), clearings.end(), [&](const Clearing& a, const Clearing& b) {
    return harm_of(cluster, a, seed) < harm_of(cluster, b, seed);
  });
  return {.node = mildest.node, .victims = std::move(mildest.victims)};
}

}  // namespace stowage::scheduler
