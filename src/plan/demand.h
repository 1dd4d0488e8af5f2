#pragma once

#include <optional>

#include "plan/blueprint.h"
#include "plan/options.h"

namespace stowage::plan {

// What the input's own nodes and pools come to.
struct Baseline {
  int nodes = 0;
  int unpriced_nodes = 0;
  double cost = 0;  // of an hour, for the others
  int pending_pods = 0;
};

struct Demand {
  Blueprint blueprint;
  std::optional<Duration> busiest_at;  // in its Scenario
  std::optional<Baseline> baseline;
};

// The workload as it stands, or at the busiest moment of its Scenario. It runs the world.
Demand demand_of(World& world, const Options& options);

}  // namespace stowage::plan
