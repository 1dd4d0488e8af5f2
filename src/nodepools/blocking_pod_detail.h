#pragma once

#include <string>

#include "nodepools/drainability.h"
#include "nodepools/scaling_context.h"

// Puts a BlockingPodReason into words. Each clause follows the pod's name.
namespace stowage::nodepools {

// "has no controller, so nothing would replace it"
std::string pod_block_detail(const ScalingContext& context, const Pod& pod, BlockingPodReason block);
// It is empty unless several budgets select the pod, for which the Eviction API refuses it.
std::string several_budgets_detail(const Cluster& cluster, const Pod& pod);

}  // namespace stowage::nodepools
