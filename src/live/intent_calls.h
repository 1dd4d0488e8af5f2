#pragma once

#include "cluster/cluster.h"
#include "cluster/port.h"
#include "kube/api.h"

// What the API server is sent for an intent. Each names the object's uid, so it cannot hit a namesake.
namespace stowage::live {

kube::Call binding_call(const Pod& pod, Symbol node);
kube::Call unschedulable_call(const Pod& pod, const intent::MarkUnschedulable& mark, Instant now);
kube::Call preemption_notice_call(const Pod& victim, Instant now);
kube::Call graceful_deletion_call(const Pod& pod);
kube::Call eviction_call(const Pod& pod, std::optional<Duration> grace);
kube::Call deletion_cost_call(const Pod& pod, int32_t cost);

// These replace what they read, and so also name the version that was read.
kube::Call volume_reservation_call(const PersistentVolume& volume, const std::string& version,
                                   const PersistentVolumeClaim& claim);
kube::Call selected_node_call(const PersistentVolumeClaim& claim, const std::string& version, Symbol node);
// For a pod whose binding has failed. The version keeps the condition off a pod that is bound after all.
kube::Call scheduler_error_call(const Pod& pod, const std::string& version, std::string_view message);
// It marks the cordon and the taints that it adds as Stowage's, and lifts only those that are so marked.
kube::Call node_change_call(const Node& node, const std::string& version, const intent::ChangeNode& change);

}  // namespace stowage::live
