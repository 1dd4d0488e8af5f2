#include "weights/move_pacing.h"

#include <algorithm>

#include "base/format.h"
#include "nodepools/drainability.h"
#include "weights/move_rules.h"

namespace stowage::weights {
namespace {

constexpr Duration kFirstRest = 5min;
constexpr Duration kMaxRest = 24h;

std::string cause_of_move(const WeightedPodSet& pod_set, const TermCounts& term_counts, const MovePlan::Move& move) {
  if (pod_set.policy.mode == WeightMode::kOrder) return "it comes earlier in the order, and has room now";
  return fmt::format("it has {} of {} pods, and its share is {:.4g}", term_counts.placed[move.to].size(),
                     term_counts.size(), pod_set.shares.share(move.to) * term_counts.size());
}

}  // namespace

Instant rests_until(WeightedPodSetIndex::Entry& entry, const TermCounts& term_counts, const MovePlan& plan,
                    Instant now) {
  if (!plan.is_misplaced) entry.rest = 0s;
  if (entry.misplacement_before_moves >= 0 && term_counts.waiting.empty()) {
    if (plan.misplacement >= entry.misplacement_before_moves && term_counts.size() == entry.pods_before_moves) {
      entry.rest = std::clamp(2 * entry.rest, kFirstRest, kMaxRest);
      entry.rests_until = now + entry.rest;
    }
    entry.misplacement_before_moves = -1;
  }
  return entry.rests_until;
}

std::vector<MovePlan::Move> begin_moves(const Cluster& cluster, WeightedPodSetIndex::Entry& entry,
                                        const TermCounts& term_counts, const MovePlan& plan) {
  const int allowed = moves_allowed(cluster, entry.pod_set, term_counts);
  std::vector<MovePlan::Move> moves;
  nodepools::SpentDisruptions spent;
  for (const MovePlan::Move& move : plan.moves) {
    const Pod& pod = cluster[move.pod];
    if (std::ssize(moves) == allowed) break;
    if (move.need != MovePlan::Move::Need::kNothing || nodepools::exhausted_budget(cluster, pod, spent)) continue;
    for (const PdbId budget : cluster.budgets_of(*pod.cls)) ++spent[budget];
    moves.push_back(move);
    entry.misplacement_before_moves = plan.misplacement;
    entry.pods_before_moves = term_counts.size();
  }
  return moves;
}

Event move_event(const Cluster& cluster, const WeightedPodSet& pod_set, const TermCounts& term_counts,
                 const MovePlan::Move& move) {
  const Pod& pod = cluster[move.pod];
  return weights_event(
      ref_to(pod), "WeightsMove",
      fmt::format("Evicted from {} ({}) to move to {}: {}", pod.node_name, pod_set.policy.term_name(move.from),
                  pod_set.policy.term_name(move.to), cause_of_move(pod_set, term_counts, move)));
}

}  // namespace stowage::weights
