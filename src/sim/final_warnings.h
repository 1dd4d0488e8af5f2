#pragma once

#include "sim/simulation.h"

namespace stowage::sim {

// Tells of what went wrong in a run and shows in no pod or node: Jobs that failed, nodes that came too late or
// could not be drained, pods that cannot be evicted, and ratios or orders that are stuck.
void note_what_went_wrong(Simulation& simulation, Diagnostics& diagnostics);

}  // namespace stowage::sim
