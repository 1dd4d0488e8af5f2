#pragma once

#include <vector>

#include "autoscaler/weights/family.h"
#include "autoscaler/weights/standing.h"
#include "cluster/port.h"

namespace stowage {

// The pod-deletion-costs that make a ReplicaSet's scale-in keep the ratio or order, for each placed pod.
// Under a ratio a pod's cost is minus its place, which it keeps for as long as it can, so that few pods are patched.
// Under an order it ranks the pod's tier, and then its node, so that whole nodes are freed.
// A cost that someone else set stays as it is.
std::vector<intent::SetDeletionCost> deletion_costs(const Cluster& cluster, const Family& family, const Census& census,
                                                    Standing& standing);

}  // namespace stowage
