#pragma once

#include "base/diagnostics.h"
#include "cluster/cluster.h"

namespace stowage {

// Says which HPAs cannot follow their metrics as the cluster stands, and why.
void note_idle_autoscalers(const Cluster& cluster, Diagnostics& diagnostics);

}  // namespace stowage
