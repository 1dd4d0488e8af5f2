#pragma once

#include <string>
#include <string_view>

#include "model/well_known.h"
#include "state/cluster.h"

// The events and taints that the autoscalers leave on the cluster.
namespace stowage::nodepools {

// A node that was added and removed again without ever running a workload's pod. Stowage's own event.
inline const Symbol kUnusedNodeEvent{"UnusedNode"};

// Cluster Autoscaler files the events that are about no one pod or node under its status ConfigMap.
inline ObjectRef autoscaler_status_ref() {
  return {Symbol("ConfigMap"), known::kKubeSystem, "cluster-autoscaler-status"};
}

inline Event scaling_event(ObjectRef about, std::string_view reason, std::string message) {
  static const Symbol component{"cluster-autoscaler"};
  return {.about = std::move(about), .reason = Symbol(reason), .message = std::move(message), .component = component};
}

inline Event scaling_warning(ObjectRef about, std::string_view reason, std::string message) {
  Event event = scaling_event(std::move(about), reason, std::move(message));
  event.warning = true;
  return event;
}

// Cluster Autoscaler's taints say in their value when they were set.
inline Taint scaling_taint(Symbol key, TaintEffect effect, Instant now) {
  return {.key = key, .value = Symbol(std::to_string(now.time_since_epoch() / 1s)), .effect = effect};
}

}  // namespace stowage::nodepools
