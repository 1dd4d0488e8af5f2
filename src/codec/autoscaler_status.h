#pragma once

#include "base/diagnostics.h"
#include "state/cluster.h"

namespace stowage::codec {

// Reads cluster-autoscaler-status, in its YAML form or the older text, and cluster-autoscaler-priority-expander.
// Either may be absent. What cannot be understood gets a warning.
AutoscalerConfigMaps read_autoscaler_config_maps(const Cluster& cluster, Diagnostics& diagnostics);

}  // namespace stowage::codec
