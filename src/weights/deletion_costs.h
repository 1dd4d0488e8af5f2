#pragma once

#include <vector>

#include "state/cluster_writer.h"
#include "weights/min_size_nodes.h"
#include "weights/weighted_pod_set.h"

namespace stowage::weights {

// The pod-deletion-costs that make a ReplicaSet's scale-in keep the ratio or order, for each placed pod.
// Under a ratio a pod's cost is minus its place, which it keeps for as long as it can, so that few pods are patched.
// Under an order it ranks the pod's tier, and then its node, so that whole nodes are freed.
// A cost that someone else set stays as it is.
std::vector<action::SetDeletionCost> deletion_costs(const Cluster& cluster, const WeightedPodSet& pod_set,
                                                    const TermCounts& term_counts, MinSizeNodes& min_size_nodes);

}  // namespace stowage::weights
