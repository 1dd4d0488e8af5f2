#pragma once

#include <set>
#include <string>
#include <vector>

#include "autoscaler/context.h"

namespace stowage {

// The zones that the pod or its volumes name.
std::set<Symbol> zones_wanted_by(const Cluster& cluster, const Pod& pod);

// The smallest changes, to the pools, the flags or the pod, after which some pool grows for a pod that none can help
// now. Each was tried as a what-if. The pod must be on no node.
std::vector<std::string> find_growth_fixes(const ScalingContext& context, PodId pod);

}  // namespace stowage
