#pragma once

#include <string>

#include "nodepools/options.h"
#include "printers/screen.h"
#include "sim/simulation.h"
#include "sim/unfinished.h"

namespace stowage::printers {

// One group of the leftovers: "web ×3: 0/2 nodes are available: 2 Insufficient cpu."
std::string pending_line(const Cluster& cluster, const std::vector<PodId>& group);

// What is pending or stuck, and why. `explain_flags` are those that let `stowage explain` see the same cluster.
std::string pending_view(sim::Simulation& simulation, const sim::Unfinished& unfinished, std::string_view explain_flags,
                         const Screen& screen);

}  // namespace stowage::printers
