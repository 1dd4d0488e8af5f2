#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scheduler/nominated_pods_filter.h"

namespace stowage::explain {

// The particulars that kube-scheduler's reason leaves out: which taint, how much CPU is free, which pod is in the way.
std::string rejection_detail(scheduler::FilterWithNominatedPods& with_nominated, NodeId node);

// An amount for people: "250m", "3.2Gi". Bytes are rounded down.
std::string readable_amount(Symbol resource, int64_t amount);

// ---- The causes behind a rejection, which the candidate fixes also need.

// The first key of the nodeSelector that the node does not match.
std::optional<Label> unmatched_selector(const PodSpec& pod, const Node& node);
// The unmet requirements of the required affinity term that the node comes closest to.
std::vector<Requirement> unmatched_affinity(const PodSpec& pod, const Node& node);
// The index in PodTopologySpread::terms of the first constraint that the node fails.
size_t failed_spread_term(const scheduler::PodTopologySpread& spread, NodeId node);

struct ConflictingPod {
  PodId other;
  Symbol topology_key;
};
// A pod in the node's domain whose required anti-affinity selects this pod.
std::optional<ConflictingPod> pod_with_anti_affinity(const Cluster& cluster, const PodClass& pod, NodeId node);

// A pod that holds one of this pod's ReadWriteOncePod claims.
PodId exclusive_claim_holder(const Cluster& cluster, const PodClass& pod);

}  // namespace stowage::explain
