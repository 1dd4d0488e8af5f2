#pragma once

#include <span>

#include "autoscaler/context.h"
#include "autoscaler/explain.h"
#include "autoscaler/removal_rules.h"

// What keeps one node, and what would free it. For `explain node`.
namespace stowage {

struct Obstacle {
  KeepReason reason = KeepReason::kNone;
  PodId pod;
  PodBlock block = PodBlock::kNone;
  friend bool operator==(const Obstacle&, const Obstacle&) = default;
};

// Everything that keeps this node if no other goes, in the order of Cluster Autoscaler's checks.
std::vector<Obstacle> obstacles_of(const ScalingContext& context, std::span<const NodeId> destinations, NodeId node);
// In words. An obstacle that only other nodes' going brings about is told as that.
NodeBlocker describe(const ScalingContext& context, std::span<const NodeId> destinations, NodeId node,
                     const Obstacle& obstacle, bool is_due_to_others);

// Adds the steps that make the node removable, and nothing if none do. The cluster is left as it was.
void suggest_fixes(const ScalingContext& context, std::span<const NodeId> destinations, NodeId node,
                   NodeVerdict& verdict);

// "Deployment default/web", or for a pod without an owner "pod default/web".
std::string workload_label(const Cluster& cluster, const Pod& pod);

// For a pod that the Eviction API refuses because several budgets select it: what follows its name. Else empty.
std::string several_budgets_detail(const Cluster& cluster, const Pod& pod);

// What follows the pod's name: "has no controller, so nothing would replace it".
std::string pod_block_detail(const ScalingContext& context, const Pod& pod, PodBlock block);

}  // namespace stowage
