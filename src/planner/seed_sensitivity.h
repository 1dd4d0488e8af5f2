#pragma once

#include "planner/mix_evaluator.h"

namespace stowage::planner {

// How a pool mix fares under other seeds, with which the scheduler breaks its ties otherwise.
struct SeedSensitivity {
  int seeds = 0;
  int dearer = 0;   // the runs that end at a higher cost
  int failing = 0;  // those that leave a pod Pending, at once or after a loss
  double highest_cost = 0;

  bool is_steady() const { return dearer == 0 && failing == 0; }
};

SeedSensitivity seed_sensitivity_of(const MixSimulation::Setup& setup, const FeasibleMix& answer,
                                    std::span<const int> limits);

}  // namespace stowage::planner
