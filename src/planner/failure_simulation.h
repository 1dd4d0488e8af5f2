#pragma once

#include <map>
#include <vector>

#include "planner/pod_groups.h"
#include "sim/simulation.h"

// Simulates the loss of some of a settled cluster's nodes, for --survive.
namespace stowage::planner {

struct FailureResult {
  // A pod that fits nowhere, though an empty node would take it. It is unset if the cluster survives.
  PodId unplaced;
  // By workload, the most pods that one loss leaves where no further node would help them.
  std::map<WorkloadName, int> stranded;
  int64_t work = 0;  // as MixSimulation counts it
};

// Each tries every such loss as a what-if, without new nodes, up to the first that the cluster does not survive.
FailureResult lose_each_node(sim::SimulationInput& input, const ClusterEnvironment& environment);
FailureResult lose_each_zone(sim::SimulationInput& input, const ClusterEnvironment& environment);

// Stops these nodes as a Scenario would, in an input that cannot grow. `zone` is empty unless they are all of one.
FailureResult simulate_loss(sim::Simulation& simulation, const ClusterEnvironment& environment,
                            const std::vector<NodeId>& nodes, Symbol zone);

std::vector<NodeId> nodes_in(const Cluster& cluster, Symbol zone);

// Reclaims every spot node for good, and lets the autoscaler answer. The cluster stays as that leaves it.
FailureResult lose_spot(sim::Simulation& simulation, const ClusterEnvironment& environment);

}  // namespace stowage::planner
