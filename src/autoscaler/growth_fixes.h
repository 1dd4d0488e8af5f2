#pragma once

#include <string>
#include <vector>

#include "autoscaler/context.h"

namespace stowage {

// The smallest changes, to the pools, the flags or the pod, after which some pool grows for a pod that none can help
// now. Each was tried as a what-if. The pod must be on no node.
std::vector<std::string> find_growth_fixes(const ScalingContext& context, PodId pod);

}  // namespace stowage
