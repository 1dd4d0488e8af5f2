#pragma once

#include "base/diagnostics.h"
#include "state/cluster.h"

namespace stowage::sim {

// Says which HPAs cannot follow their metrics as the cluster stands, and why.
void note_idle_autoscalers(const Cluster& cluster, Diagnostics& diagnostics);
// The same for VerticalPodAutoscalers, and what the others recommend.
void note_vertical_autoscalers(const Cluster& cluster, Diagnostics& diagnostics);

}  // namespace stowage::sim
