#pragma once

#include "state/cluster.h"

// Applies a VerticalPodAutoscaler's recommendation to a pod, for admission and for the updater.
namespace stowage {

// The workload that the VPA names. None if that is absent, or has an owner, which it would have to name instead.
WorkloadId vpa_target(const Cluster& cluster, const VerticalPodAutoscaler& vpa);
// The VPA that sets the requests of this owner's pods: the oldest that is not Off. Null for none.
const VerticalPodAutoscaler* controlling_vpa(const Cluster& cluster, WorkloadId owner);

// A recommended amount, within the container's policy and its namespace's LimitRanges.
Quantity allowed_request(const Cluster& cluster, const VerticalPodAutoscaler& vpa, const Container& container,
                         Symbol resource, Quantity recommended);
// Gives the containers their targets, and keeps their limits in proportion.
// Returns what it has set, as the annotation vpaUpdates says it; empty for nothing.
std::string apply_recommendation(const Cluster& cluster, const VerticalPodAutoscaler& vpa, PodSpec& spec);

}  // namespace stowage
