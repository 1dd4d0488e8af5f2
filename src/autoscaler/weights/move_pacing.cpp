#include "autoscaler/weights/move_pacing.h"

#include <algorithm>

#include "autoscaler/removal_rules.h"
#include "autoscaler/weights/move_rules.h"
#include "base/format.h"

namespace stowage {
namespace {

constexpr Duration kFirstRest = 5min;
constexpr Duration kLongestRest = 24h;

std::string cause_of_move(const Family& family, const Census& census, const MovePlan::Move& move) {
  if (family.policy.mode == WeightMode::kOrder) return "it comes earlier in the order, and has room now";
  return fmt::format("it has {} of {} pods, and its share is {:.4g}", census.placed[move.to].size(), census.size(),
                     family.shares.share(move.to) * census.size());
}

}  // namespace

Instant rests_until(FamilyWatch::Entry& entry, const Census& census, const MovePlan& plan, Instant now) {
  if (!plan.is_misplaced) entry.rest = 0s;
  if (entry.misplacement_before_moves >= 0 && census.waiting.empty()) {
    if (plan.misplacement >= entry.misplacement_before_moves && census.size() == entry.pods_before_moves) {
      entry.rest = std::clamp(2 * entry.rest, kFirstRest, kLongestRest);
      entry.rests_until = now + entry.rest;
    }
    entry.misplacement_before_moves = -1;
  }
  return entry.rests_until;
}

std::vector<MovePlan::Move> begin_moves(const Cluster& cluster, FamilyWatch::Entry& entry, const Census& census,
                                        const MovePlan& plan) {
  const int allowed = moves_allowed(cluster, entry.family, census);
  std::vector<MovePlan::Move> moves;
  SpentBudgets spent;
  for (const MovePlan::Move& move : plan.moves) {
    const Pod& pod = cluster[move.pod];
    if (std::ssize(moves) == allowed) break;
    if (move.need != MovePlan::Move::Need::kNothing || exhausted_budget(cluster, pod, spent)) continue;
    for (const BudgetId budget : cluster.budgets_of(*pod.cls)) ++spent[budget];
    moves.push_back(move);
    entry.misplacement_before_moves = plan.misplacement;
    entry.pods_before_moves = census.size();
  }
  return moves;
}

Event move_event(const Cluster& cluster, const Family& family, const Census& census, const MovePlan::Move& move) {
  const Pod& pod = cluster[move.pod];
  return weights_event(
      ref_to(pod), "WeightsMove",
      fmt::format("Evicted from {} ({}) to move to {}: {}", pod.node_name, family.policy.lane_name(move.from),
                  family.policy.lane_name(move.to), cause_of_move(family, census, move)));
}

}  // namespace stowage
