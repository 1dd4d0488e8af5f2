#pragma once

#include "sim/simulation.h"

namespace stowage::plan {

// Runs a blueprint's world until `is_decided()`, or until nothing is left to do but for pods to end, which they never
// do.
template <class Test>
void run_out(Simulation& simulation, Test is_decided) {
  constexpr int kMostInstants = 100'000;
  const Instant horizon = simulation.cluster().now() + 72h;
  simulation.settle();
  for (int instants = 0; instants < kMostInstants && !is_decided(); ++instants) {
    const Wakeup next = simulation.wakeup();
    if (next.work > horizon) return;
    simulation.run_until(next.soonest());
  }
}

}  // namespace stowage::plan
