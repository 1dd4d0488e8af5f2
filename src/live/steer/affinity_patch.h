#pragma once

#include <optional>
#include <string>

#include "kubeclient/api.h"
#include "state/cluster.h"

// The marks that steering leaves on pods.
namespace stowage::live {

// Its value is the uid of the workload that the placeholder makes room for.
inline const Symbol kPlaceholderLabel{"stowage.dev/placeholder"};
inline const Symbol kPlaceholderClass{"stowage-placeholder"};
inline constexpr std::string_view kPlaceholderClassDescription =
    "Pods that raise capacity before Stowage moves a workload's pods to it.";
inline constexpr kubeclient::Resource kPriorityClasses{"scheduling.k8s.io/v1", "PriorityClass", "priorityclasses"};

bool has_pool_gate(const PodSpec& spec);
// The term that steering has tied a pod or a placeholder to.
std::optional<int> pinned_term(const Pod& pod);
// The same from the value of `stowage.dev/term`, and the annotations that hold that value.
std::optional<int> pinned_term(std::string_view annotation);
json::object term_annotation(std::optional<int> term);
// Returns the required node affinity of a workload's template.
std::optional<NodeSelector> required_before_pins(const Workload& owner);

// Lifts the gate, and narrows the pod's required affinity to the term if one is given.
kubeclient::Call pin_call(const Cluster& cluster, const Pod& pod, std::optional<int> term);
// A pod that does nothing, needs what `like` needs in that term, and yields to any ordinary pod.
kubeclient::Call placeholder_call(const Cluster& cluster, const Pod& like, int term, const std::string& image);
kubeclient::Call placeholder_class_call();

}  // namespace stowage::live
