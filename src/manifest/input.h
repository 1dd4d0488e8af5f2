#pragma once

#include "manifest/loaded_input.h"
#include "state/cluster.h"

namespace stowage::manifest {

// Reads files, folders or "-" into an empty cluster, and sets its clock. After an error in `diagnostics` the cluster
// holds what could be read. NodePools come as they were declared, without their groups.
LoadedInput load_input(const std::vector<std::string>& paths, const LoadOptions& options, Cluster& cluster,
                       Diagnostics& diagnostics);
// The same for YAML or JSON in memory, which is reported as "input.yaml".
LoadedInput load_text(std::string_view text, const LoadOptions& options, Cluster& cluster, Diagnostics& diagnostics);

}  // namespace stowage::manifest
