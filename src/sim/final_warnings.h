#pragma once

#include "sim/simulation.h"

// The notes and warnings at the end of a run.
namespace stowage::sim {

// Says which HPAs and VPAs cannot follow their metrics, and why, and what the other VPAs recommend.
void note_pod_autoscalers(const Cluster& cluster, Diagnostics& diagnostics);

// Reports what went wrong in a run and shows in no pod or node: Jobs that failed, nodes that came too late or
// could not be drained, pods that cannot be evicted, and ratios or orders that are stuck.
void warn_of_hidden_failures(Simulation& simulation, Diagnostics& diagnostics);

}  // namespace stowage::sim
