#pragma once

#include "plan/examiner.h"

namespace stowage::plan {

// How a design fares under other seeds, with which the scheduler breaks its ties otherwise.
struct Steadiness {
  int seeds = 0;
  int dearer = 0;   // the runs that end at a higher cost
  int failing = 0;  // those that leave a pod Pending, at once or after a loss
  double highest_cost = 0;

  bool is_steady() const { return dearer == 0 && failing == 0; }
};

Steadiness steadiness_of(const Trial::Setup& setup, const Answer& answer, std::span<const int> limits);

}  // namespace stowage::plan
