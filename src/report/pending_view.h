#pragma once

#include <string>

#include "autoscaler/options.h"
#include "report/screen.h"
#include "sim/leftovers.h"
#include "sim/simulation.h"

namespace stowage {

// One group of the leftovers: "web ×3: 0/2 nodes are available: 2 Insufficient cpu."
std::string pending_line(const Cluster& cluster, const std::vector<PodId>& group);

// What is pending or stuck, and why. `explain_flags` are those that let `stowage explain` see the same cluster.
std::string pending_view(Simulation& simulation, const Leftovers& leftovers, std::string_view explain_flags,
                         const Screen& screen);

}  // namespace stowage
