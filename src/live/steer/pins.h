#pragma once

#include <optional>
#include <string>

#include "cluster/cluster.h"
#include "kube/api.h"

// The marks that steering leaves on pods.
namespace stowage::live {

// Its value is the uid of the workload that the placeholder makes room for.
inline const Symbol kPlaceholderLabel{"stowage.dev/placeholder"};
inline const Symbol kPlaceholderClass{"stowage-placeholder"};
inline constexpr std::string_view kPlaceholderClassDescription =
    "Pods that raise capacity before Stowage moves a workload's pods to it.";
inline constexpr kube::Resource kPriorityClasses{"scheduling.k8s.io/v1", "PriorityClass", "priorityclasses"};

bool has_pool_gate(const PodSpec& spec);
// The lane that steering has tied a pod or a placeholder to.
std::optional<int> pinned_lane(const Pod& pod);
// The same from the value of `stowage.dev/term`, and the annotations that hold that value.
std::optional<int> pinned_lane(std::string_view annotation);
json::object term_annotation(std::optional<int> lane);
// What a workload's template requires of nodes.
std::optional<NodeSelector> required_before_pins(const Workload& owner);

// Lifts the gate, and narrows the pod's required affinity to the lane if one is given.
kube::Call pin_call(const Cluster& cluster, const Pod& pod, std::optional<int> lane);
// A pod that does nothing, needs what `like` needs in that lane, and yields to any ordinary pod.
kube::Call placeholder_call(const Cluster& cluster, const Pod& like, int lane, const std::string& image);
kube::Call placeholder_class_call();

}  // namespace stowage::live
