#pragma once

#include "nodepools/cluster_state_registry.h"
#include "nodepools/scaling_context.h"

// How far ratios and orders rely on a node group, after what it has been through.
namespace stowage::weights {

// Call it after the groups are refreshed, and before the others below.
void update_group_health(const nodepools::ScalingContext& context, nodepools::ClusterStateRegistry& groups);

// A launch of its own, or of two other zones of its pool, has failed and no node has come since.
// Pods do not wait for such a group; it is probed with one node.
bool recently_failed(const nodepools::ClusterStateRegistry& groups, const nodepools::NodeGroupState& state);
// When a group's launches will have taken longer than a policy waits. Never, if it has none.
Instant stalls_at(const nodepools::ClusterStateRegistry& groups, const nodepools::NodeGroupState& state,
                  const WeightPolicy& policy);
// From when running pods may be moved onto a node. It is later for a group whose capacity comes and goes.
Instant takes_returns_at(const nodepools::ClusterStateRegistry& groups, NodeId id, const Node& node);
// When a backoff ends or a doubt lapses.
Instant next_change_of_health(const nodepools::ScalingContext& context, const nodepools::ClusterStateRegistry& groups);

}  // namespace stowage::weights
