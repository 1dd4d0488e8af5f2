#pragma once

#include <optional>

#include "planner/pod_groups.h"

namespace stowage::planner {

// The size and cost of the input's own nodes and pools, which the plan is compared with.
struct Baseline {
  int nodes = 0;
  int unpriced_nodes = 0;
  double cost = 0;  // of an hour, for the nodes with a price
  int pending_pods = 0;
};

// Equivalent pods that a Scenario has for a time.
struct TransientPods {
  WorkloadName workload;
  Pod sample;
  int now = 0;
  int most = 0;
  bool are_in_workload_snapshot = false;
};

struct Demand {
  WorkloadSnapshot workload_snapshot;
  std::vector<std::string> declared_pools;
  std::optional<Duration> busiest_at;  // in its Scenario
  std::vector<TransientPods> at_other_moments;
  std::optional<Baseline> baseline;
};

// The workload as it stands, or at the busiest moment of its Scenario. It runs the input.
Demand demand_of(sim::SimulationInput& input, const Options& options);

}  // namespace stowage::planner
