#pragma once

#include <optional>
#include <vector>

#include "scheduler/filter_plugins.h"

// Finds the one thing behind a rejection, for telling it and for removing it.
namespace stowage::explain {

// The first key of the nodeSelector that the node does not match.
std::optional<Label> unmatched_selector(const PodSpec& pod, const Node& node);
// What the node lacks of the required affinity term that it comes closest to.
std::vector<Requirement> unmatched_affinity(const PodSpec& pod, const Node& node);
// The index in SpreadFilter::terms of the first constraint that the node fails.
size_t failed_spread_term(const scheduler::SpreadFilter& spread, NodeId node);

struct ConflictingPod {
  PodId other;
  Symbol topology_key;
};
// A pod in the node's domain that this pod's required anti-affinity shuns, or whose anti-affinity shuns this pod.
std::optional<ConflictingPod> shunned_pod(const Cluster& cluster, const PodClass& pod, NodeId node);
std::optional<ConflictingPod> shunning_pod(const Cluster& cluster, const PodClass& pod, NodeId node);

PodId port_holder(const Cluster& cluster, const HostPort& port, NodeId node);
// A pod that holds one of this pod's ReadWriteOncePod claims.
PodId exclusive_claim_holder(const Cluster& cluster, const PodClass& pod);

}  // namespace stowage::explain
