#include "plan/sizing.h"

#include <algorithm>

namespace stowage::plan {
namespace {

constexpr int kMostDoublings = 14;

// The design that lies that share of the way from one to the other, rounded up.
Design between(const Design& small, const Design& large, double share) {
  Design design = small;
  for (size_t i = 0; i < design.size(); ++i) {
    design[i].nodes += static_cast<int>(std::ceil((large[i].nodes - small[i].nodes) * share));
  }
  return design;
}

void size_without_growth(Examiner& examiner, const Measures& measures, const Design& least, double give_up_at) {
  const Market& market = measures.market();
  Design failing = least;
  Design holding = least;
  for (int round = 0; !examiner.examine(holding, HUGE_VAL).holds; ++round) {
    if (round == kMostDoublings || market.cost(holding) >= give_up_at) return;
    failing = holding;
    const std::vector<bool>& wanted = examiner.examine(failing, HUGE_VAL).wanted_pools;
    const bool wants_any = std::ranges::count(wanted, true) > 0;
    for (size_t i = 0; i < holding.size(); ++i) {
      if (wanted[i] || !wants_any) holding[i].nodes += (least[i].nodes / 32 + 1) << std::max(0, round - 1);
    }
  }
  for (Design middle = between(failing, holding, 0.5); middle != holding; middle = between(failing, holding, 0.5)) {
    if (market.cost(failing) >= give_up_at) return;
    (examiner.examine(middle, HUGE_VAL).holds ? holding : failing) = middle;
  }
}

// Takes single nodes away for as long as the rest holds without growing.
void trim(Examiner& examiner, const Measures& measures, Design design) {
  for (size_t i = 0; i < design.size(); ++i) {
    for (; design[i].nodes > 1; --design[i].nodes) {
      Design smaller = design;
      --smaller[i].nodes;
      const double cost = measures.market().cost(design);
      if (measures.judge(smaller).shortfall > 0 || !examiner.examine(smaller, cost * (1 - kRounding)).holds) break;
      if (examiner.examine(smaller, cost).cost >= cost * (1 - kRounding)) break;
    }
  }
}

}  // namespace

void size(Examiner& examiner, const Measures& measures, const Design& least, double give_up_at) {
  if (examiner.may_grow()) {
    const Examiner::Result& first = examiner.examine(least, HUGE_VAL);
    if (first.holds && first.cost <= measures.market().cost(least) * (1 + kRounding)) return;
    Design none = least;
    for (Lot& lot : none) lot.nodes = 0;
    examiner.examine(none, HUGE_VAL);
  }
  if (!examiner.may_grow() || examiner.best_of(least) == nullptr)
    size_without_growth(examiner, measures, least, give_up_at);
  const Answer* answer = examiner.best_of(least);
  if (answer != nullptr && answer->cost < give_up_at) trim(examiner, measures, answer->end);
}

void restart(Examiner& examiner, const Measures& measures, const Answer& answer) {
  if (!answer.has_grown()) return;
  const double same_cost = answer.cost * (1 + 2 * kRounding);
  Design end = answer.end;
  std::erase_if(end, [](const Lot& lot) { return lot.nodes == 0; });
  if (measures.judge(end).shortfall == 0) examiner.examine(end, same_cost);
  // The scheduler spreads the first pods over all the nodes that there are, which can leave none free for large ones.
  Design none = end;
  for (Lot& lot : none) lot.nodes = 0;
  for (const double share : {0.85, 0.7, 0.5}) examiner.examine(between(none, end, share), same_cost);
}

}  // namespace stowage::plan
