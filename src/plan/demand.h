#pragma once

#include <optional>

#include "plan/census.h"

namespace stowage::plan {

// What the input's own nodes and pools come to.
struct Baseline {
  int nodes = 0;
  int unpriced_nodes = 0;
  double cost = 0;  // of an hour, for the others
  int pending_pods = 0;
};

// Alike pods that a Scenario has for a time.
struct Visitors {
  Family family;
  Pod sample;
  int now = 0;
  int most = 0;
  bool are_in_blueprint = false;
};

struct Demand {
  Blueprint blueprint;
  std::vector<std::string> declared_pools;
  std::optional<Duration> busiest_at;  // in its Scenario
  std::vector<Visitors> at_other_moments;
  std::optional<Baseline> baseline;
};

// The workload as it stands, or at the busiest moment of its Scenario. It runs the world.
Demand demand_of(World& world, const Options& options);

}  // namespace stowage::plan
