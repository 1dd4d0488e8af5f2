#pragma once

#include "kubeclient/api.h"
#include "state/cluster.h"
#include "state/cluster_writer.h"

// What the API server is sent for an action. Each names the object's uid, so it cannot hit a namesake.
namespace stowage::live {

kubeclient::Call binding_call(const Pod& pod, Symbol node);
kubeclient::Call unschedulable_call(const Pod& pod, const action::MarkUnschedulable& mark, Instant now);
kubeclient::Call preemption_notice_call(const Pod& victim, Instant now);
kubeclient::Call victim_deletion_call(const Pod& pod);
kubeclient::Call eviction_call(const Pod& pod, std::optional<Duration> grace);
kubeclient::Call deletion_cost_call(const Pod& pod, int32_t cost);

// These replace what they read, and so also name the version that was read.
kubeclient::Call volume_reservation_call(const PersistentVolume& volume, const std::string& version,
                                         const PersistentVolumeClaim& claim);
kubeclient::Call selected_node_call(const PersistentVolumeClaim& claim, const std::string& version, Symbol node);
// For a pod whose binding has failed. The version keeps the condition off a pod that is bound after all.
kubeclient::Call scheduler_error_call(const Pod& pod, const std::string& version, std::string_view message);
// It marks the cordon and the taints that it adds as Stowage's, and lifts only those that are so marked.
kubeclient::Call node_change_call(const Node& node, const std::string& version, const action::ChangeNode& change);

}  // namespace stowage::live
