#pragma once

#include <span>

#include "nodepools/pools.h"

// From a pool's spec to its groups. For the files that prepare pools.
namespace stowage::nodepools {

inline constexpr int kUsualMaxNodes = 1000;
inline const Symbol kSystemRequestsPod{"system-requests"};

// Reports what contradicts itself or names no usable machine. `members` are the pool's nodes.
bool check_pool(const Cluster& cluster, const NodePool& pool, std::span<const NodeId> members, Diagnostics& diagnostics,
                const Diagnostic& where);
// Fills in the groups, limits and price of a pool that has passed the check.
void build_node_groups(const Cluster& cluster, NodePool& pool, std::span<const NodeId> members);

// The member that a new node in this zone is most like: one of that zone, ready and schedulable if there is one.
NodeId typical_member(const Cluster& cluster, std::span<const NodeId> members, Symbol zone);
// A node without what is its alone or only passing: hostname, cordon, condition taints.
Node without_particulars(const Node& node);
// Those of the member, if there is one, and what stands for the spec's systemRequests.
std::vector<StaticPod> static_pods_of(const Cluster& cluster, const PoolSpec& spec, NodeId member);

// Pools for the nodes' pool labels, shaped, with the limits that the status ConfigMap reports.
std::vector<NodePool> infer_pools(const Cluster& cluster, const AutoscalerConfigMaps& config_maps,
                                  Diagnostics& diagnostics);
// For the nodes of each Karpenter NodePool of the input, which `infer_pools` leaves out: a pool that only shrinks.
std::vector<NodePool> pools_of_karpenters_nodes(const Cluster& cluster, Diagnostics& diagnostics);
// One ordinary pool, shaped, whose machines are large enough for the input's pods, in the input's cloud and zones.
// It comes with an error where any such pool contradicts the input.
NodePool assume_pool(const Cluster& cluster, Diagnostics& diagnostics);
// Gives groups the highest priority whose pattern matches, unless the pool's spec has one.
void apply_priority_patterns(NodePool& pool, std::span<const AutoscalerConfigMaps::Priority> priorities,
                             Diagnostics& diagnostics);

}  // namespace stowage::nodepools
