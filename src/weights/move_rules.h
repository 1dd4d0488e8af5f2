#pragma once

#include <string>

#include "nodepools/scaling_context.h"
#include "weights/weighted_pod_set.h"

// When a running pod may be moved for the sake of its ratio or order.
namespace stowage::weights {

// Each is a clause for people, or empty if nothing speaks against it.
std::string why_pod_set_stays(const Cluster& cluster, const WeightedPodSet& pod_set, const TermCounts& term_counts);
std::string why_pod_stays(const nodepools::ScalingContext& context, const TermCounts& term_counts, const Pod& pod);
// What forbids Stowage to evict a pod for its weights, wherever it is and whatever its budgets: "has device claims".
std::string why_never_evicted(const Pod& pod, Instant now);

// Its `stowage.dev/max-moving`, in pods.
int moving_limit(const Cluster& cluster, const WeightedPodSet& pod_set, const TermCounts& term_counts);
// How many of its pods may be evicted now: that limit less those that are not ready, and never the last that is.
int moves_allowed(const Cluster& cluster, const WeightedPodSet& pod_set, const TermCounts& term_counts);

}  // namespace stowage::weights
