#pragma once

#include "state/cluster.h"

// Finds a pool's node groups, and how far their limits let them move.
namespace stowage::nodepools {

struct GroupPlace {
  PoolId pool;  // no id: there is no such group
  size_t index = 0;
};

GroupPlace group_in_zone(const Cluster& cluster, PoolId id, Symbol zone);
GroupPlace group_of_node(const Cluster& cluster, const Node& node);

// How far the group may shrink. Negative when it, or its pool, is short of the minimum.
int above_minimum(const NodePool& pool, size_t group);
int below_maximum(const NodePool& pool, size_t group);
int missing_of_minimum(const NodePool& pool, size_t group);

}  // namespace stowage::nodepools
