#pragma once

#include <string>
#include <vector>

#include "sim/simulation.h"
#include "sim/unfinished.h"

namespace stowage::sim {

// Groups of pods that are Pending for the same reason, with the autoscaler's answer for them.
struct PendingCause {
  std::string reason;
  std::string pools;                        // one sentence on whether a pool would grow
  std::vector<std::string> pool_obstacles;  // why the first few pools cannot, when none can
  std::vector<std::string> fixes;
  std::vector<std::vector<PodId>> groups;
};

// Finds the first few causes of the pending groups, by what-ifs that leave the cluster as it was.
std::vector<PendingCause> explain_pending(Simulation& simulation, const Unfinished& unfinished);
// The reason alone, which needs no what-if: "0/2 nodes are available: 2 Insufficient cpu."
std::string why_pending(const Cluster& cluster, const Pod& pod);

}  // namespace stowage::sim
