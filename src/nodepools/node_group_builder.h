#pragma once

#include <span>

#include "base/diagnostics.h"
#include "state/cluster.h"

// Checks a pool's spec and builds its groups.
namespace stowage::nodepools {

inline constexpr int kUsualMaxNodes = 1000;
inline const Symbol kSystemRequestsPod{"system-requests"};

// Reports what contradicts itself or names no usable machine. `members` are the pool's nodes.
bool check_pool(const Cluster& cluster, const NodePool& pool, std::span<const NodeId> members, Diagnostics& diagnostics,
                const Diagnostic& where);
// Fills in the groups, limits and price of a pool that has passed the check.
void build_node_groups(const Cluster& cluster, NodePool& pool, std::span<const NodeId> members);

// Picks the member that a new node in this zone is most like: one of that zone, ready and schedulable if possible.
NodeId typical_member(const Cluster& cluster, std::span<const NodeId> members, Symbol zone);
// Strips a node of its hostname, its cordon and its condition taints.
Node without_particulars(const Node& node);
// Returns the member's static pods, if there is a member, and a pod that stands for the spec's systemRequests.
std::vector<StaticPod> static_pods_of(const Cluster& cluster, const PoolSpec& spec, NodeId member);

// Returns the catalogue's price for a node's instance type, if it has one.
std::optional<double> list_price(const Node& node, bool spot);

}  // namespace stowage::nodepools
