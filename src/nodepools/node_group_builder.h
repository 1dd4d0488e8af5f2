#pragma once

#include <span>

#include "base/diagnostics.h"
#include "state/cluster.h"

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

// Returns the catalogue's price for a node's instance type, if it has one.
std::optional<double> list_price(const Node& node, bool spot);

}  // namespace stowage::nodepools
