#include "planner/seed_sensitivity.h"

#include <algorithm>

namespace stowage::planner {

SeedSensitivity seed_sensitivity_of(const MixSimulation::Setup& setup, const FeasibleMix& answer,
                                    std::span<const int> limits) {
  // Chance matters most to a small cluster, where it is also cheapest to try.
  constexpr int kPodsForAllSeeds = 8000;
  SeedSensitivity found{.seeds = std::clamp(kPodsForAllSeeds / setup.pods, 2, 8), .highest_cost = answer.cost};
  MixSimulation::Setup other = setup;
  for (int i = 0; i < found.seeds; ++i) {
    ++other.seed_offset;
    MixSimulation trial(other, answer.start, limits);
    if (!trial.placed_all() || !trial.outlasts_losses()) {
      ++found.failing;
    } else if (trial.cost() > answer.cost * (1 + kRounding)) {
      ++found.dearer;
      found.highest_cost = std::max(found.highest_cost, trial.cost());
    }
  }
  return found;
}

}  // namespace stowage::planner
