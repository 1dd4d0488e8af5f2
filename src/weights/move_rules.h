#pragma once

#include <string>

#include "nodepools/scaling_context.h"
#include "weights/weighted_pod_set.h"

// The rules for when a running pod may be moved for the sake of its ratio or order.
namespace stowage::weights {

// Each returns a clause for people, which is empty if nothing speaks against it.
std::string why_pod_set_stays(const Cluster& cluster, const WeightedPodSet& pod_set, const TermCounts& term_counts);
std::string why_pod_stays(const nodepools::ScalingContext& context, const TermCounts& term_counts, const Pod& pod);
// Says why a pod is never evicted for its weights, wherever it is and whatever its budgets: "has device claims".
std::string why_never_evicted(const Pod& pod, Instant now);

// Returns the pod set's `stowage.dev/max-moving`, in pods.
int moving_limit(const Cluster& cluster, const WeightedPodSet& pod_set, const TermCounts& term_counts);
// Returns how many pods may be evicted now: that limit less the unready pods, and never the last ready one.
int moves_allowed(const Cluster& cluster, const WeightedPodSet& pod_set, const TermCounts& term_counts);

}  // namespace stowage::weights
