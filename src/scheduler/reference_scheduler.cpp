#include "scheduler/reference_scheduler.h"
#include "state/prefetch.h"

#include <algorithm>

namespace stowage::scheduler {

Ranking rank_nodes(FilterWithNominatedPods& filters, Scorer& scorer, uint64_t seed) {
  const Cluster& cluster = filters.cluster();
  Ranking ranking;
  const auto consider = [&](NodeId node) {
    if (!node || !filters.fits(node)) return;
    ranking.feasible.push_back(scorer.candidate(node));
    ranking.feasible.back().own_score = scorer.own_score(node);
  };
  if (const Symbol pinned = filters.pod().pinned_node; !pinned.empty()) {
    consider(cluster.find_node(pinned));
  } else {
    cluster.nodes().for_each([&](NodeId node, const Node&) {
      prefetch_nodes_after(cluster, node);
      consider(node);
    });
  }
  if (ranking.feasible.empty()) return ranking;

  scorer.finish(ranking.feasible);
  const auto node_of = [&](const ScoredNode& candidate) { return cluster.nodes().id_at(candidate.node_slot); };
  const auto is_better = [&](const ScoredNode& a, const ScoredNode& b) {
    if (a.total != b.total) return a.total > b.total;
    return tie_rank(cluster[node_of(a)], seed) < tie_rank(cluster[node_of(b)], seed);
  };
  ranking.best = node_of(*std::min_element(ranking.feasible.begin(), ranking.feasible.end(), is_better));
  return ranking;
}

NodeId usable_nomination(FilterWithNominatedPods& filters) {
  if (filters.pod().nominated_node.empty()) return {};
  const NodeId node = filters.cluster().find_node(filters.pod().nominated_node);
  return node && filters.fits(node) ? node : NodeId{};
}

}  // namespace stowage::scheduler
