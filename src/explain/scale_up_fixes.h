#pragma once

#include <string>
#include <vector>

#include "nodepools/scaling_context.h"

namespace stowage::explain {

// The smallest changes, to the pools, the flags or the pod, after which some pool grows for a pod that none can help
// now. Each was tried as a what-if. The pod must be on no node.
std::vector<std::string> find_scale_up_fixes(const nodepools::ScalingContext& context, PodId pod);

}  // namespace stowage::explain
