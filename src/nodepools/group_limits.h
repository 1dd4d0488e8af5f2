#pragma once

#include "state/cluster.h"

// Finds a pool's node groups, and how far their limits let them move.
namespace stowage::nodepools {

struct NodeGroupRef {
  PoolId pool;  // no id: there is no such group
  size_t index = 0;
};

// Returns the index in `pool.groups` of the group that a node of this pool belongs to.
std::optional<size_t> group_index(const NodePool& pool, const Node& node);
NodeGroupRef group_in_zone(const Cluster& cluster, PoolId id, Symbol zone);
NodeGroupRef group_of_node(const Cluster& cluster, const Node& node);

int total_target(const NodePool& pool);
// Returns how far the group may shrink: negative when it, or its pool, is short of the minimum.
int above_minimum(const NodePool& pool, size_t group);
inline bool is_at_minimum(const NodePool& pool, size_t group) { return above_minimum(pool, group) <= 0; }
int below_maximum(const NodePool& pool, size_t group);
int missing_of_minimum(const NodePool& pool, size_t group);

NodeRestriction::Group restriction_group(const NodePool& pool, size_t group);
std::vector<NodeRestriction::Group> groups_above_minimum(const Cluster& cluster);

}  // namespace stowage::nodepools
