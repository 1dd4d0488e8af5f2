#pragma once

#include <string>

#include "nodepools/scaling_context.h"
#include "weights/weighted_pod_set.h"

// The rules for which pods may be pinned. A pin cannot be taken back, so a pod that it could harm runs as it would
// without Stowage.
namespace stowage::live {

// "true" on a pod that cannot be replaced has it pinned all the same, to a term that has room now.
inline const Symbol kPinWithoutFallback{"stowage.dev/pin-without-fallback"};

// Evicting any other controller's pod would lose it, or count as a failure of its Job or workflow.
bool recreates_evicted_pods(WorkloadKind kind);
// A replaceable pod whose term gets no node is evicted, so that its replacement falls back to another.
bool can_be_replaced(const Cluster& cluster, const Pod& pod);
// Returns a clause for people, which is empty if the pod may be pinned.
std::string why_not_pinned(const nodepools::ScalingContext& context, const Pod& pod);
// A steered set's new pods get pins. Others land wherever kube-scheduler likes, so they get no costs or moves.
bool is_steered(const nodepools::ScalingContext& context, const weights::WeightedPodSet& pod_set);

}  // namespace stowage::live
