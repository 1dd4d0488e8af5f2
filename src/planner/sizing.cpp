#include "planner/sizing.h"

#include <algorithm>

namespace stowage::planner {
namespace {

constexpr int kMaxDoublings = 14;

// The pool mix that lies that share of the way from one to the other, rounded up.
PoolMix between(const PoolMix& small, const PoolMix& large, double share) {
  PoolMix pool_mix = small;
  for (size_t i = 0; i < pool_mix.size(); ++i) {
    pool_mix[i].nodes += static_cast<int>(std::ceil((large[i].nodes - small[i].nodes) * share));
  }
  return pool_mix;
}

void size_without_growth(MixEvaluator& evaluator, const CapacityConstraints& constraints, const PoolMix& least,
                         double give_up_at) {
  const Offerings& offerings = constraints.offerings();
  PoolMix failing = least;
  PoolMix holding = least;
  for (int round = 0; !evaluator.examine(holding, HUGE_VAL).holds; ++round) {
    if (round == kMaxDoublings || offerings.cost(holding) >= give_up_at) return;
    failing = holding;
    const std::vector<bool>& wanted = evaluator.examine(failing, HUGE_VAL).wanted_pools;
    const bool wants_any = std::ranges::count(wanted, true) > 0;
    for (size_t i = 0; i < holding.size(); ++i) {
      if (wanted[i] || !wants_any) holding[i].nodes += (least[i].nodes / 32 + 1) << std::max(0, round - 1);
    }
  }
  for (PoolMix middle = between(failing, holding, 0.5); middle != holding; middle = between(failing, holding, 0.5)) {
    if (offerings.cost(failing) >= give_up_at) return;
    (evaluator.examine(middle, HUGE_VAL).holds ? holding : failing) = middle;
  }
}

// Takes single nodes away for as long as the rest holds without growing.
void trim(MixEvaluator& evaluator, const CapacityConstraints& constraints, PoolMix pool_mix) {
  for (size_t i = 0; i < pool_mix.size(); ++i) {
    for (; pool_mix[i].nodes > 1; --pool_mix[i].nodes) {
      PoolMix smaller = pool_mix;
      --smaller[i].nodes;
      const double cost = constraints.offerings().cost(pool_mix);
      if (constraints.judge(smaller).shortfall > 0 || !evaluator.examine(smaller, cost * (1 - kRounding)).holds) break;
      if (evaluator.examine(smaller, cost).cost >= cost * (1 - kRounding)) break;
    }
  }
}

}  // namespace

void size(MixEvaluator& evaluator, const CapacityConstraints& constraints, const PoolMix& least, double give_up_at) {
  if (evaluator.may_grow()) {
    const MixEvaluator::Result& first = evaluator.examine(least, HUGE_VAL);
    if (first.holds && first.cost <= constraints.offerings().cost(least) * (1 + kRounding)) return;
    PoolMix none = least;
    for (PoolSize& pool_size : none) pool_size.nodes = 0;
    evaluator.examine(none, HUGE_VAL);
  }
  if (!evaluator.may_grow() || evaluator.best_of(least) == nullptr)
    size_without_growth(evaluator, constraints, least, give_up_at);
  const FeasibleMix* answer = evaluator.best_of(least);
  if (answer != nullptr && answer->cost < give_up_at) trim(evaluator, constraints, answer->end);
}

void restart(MixEvaluator& evaluator, const CapacityConstraints& constraints, const FeasibleMix& answer) {
  if (!answer.has_grown()) return;
  const double same_cost = answer.cost * (1 + 2 * kRounding);
  PoolMix end = answer.end;
  std::erase_if(end, [](const PoolSize& pool_size) { return pool_size.nodes == 0; });
  if (constraints.judge(end).shortfall == 0) evaluator.examine(end, same_cost);
  // The scheduler spreads the first pods over all the nodes that there are, which can leave none free for large ones.
  PoolMix none = end;
  for (PoolSize& pool_size : none) pool_size.nodes = 0;
  for (const double share : {0.85, 0.7, 0.5}) evaluator.examine(between(none, end, share), same_cost);
}

}  // namespace stowage::planner
