#include "nodepools/group_limits.h"

#include <algorithm>

#include "nodepools/drainability.h"
#include "nodepools/pools.h"

namespace stowage::nodepools {

GroupPlace group_in_zone(const Cluster& cluster, PoolId id, Symbol zone) {
  const NodePool* pool = cluster.get(id);
  for (size_t index = 0; pool != nullptr && index < pool->groups.size(); ++index) {
    if (pool->groups[index].zone == zone) return {id, index};
  }
  return {};
}

GroupPlace group_of_node(const Cluster& cluster, const Node& node) {
  const PoolId pool = cluster.pool_of(node);
  const std::optional<size_t> index = pool ? group_index(cluster[pool], node) : std::nullopt;
  return index ? GroupPlace{pool, *index} : GroupPlace{};
}

int above_minimum(const NodePool& pool, size_t group) {
  return std::min(pool.groups[group].target_size - pool.groups[group].min_nodes,
                  total_target(pool) - pool.total_min_nodes);
}

int below_maximum(const NodePool& pool, size_t group) {
  return std::min(pool.groups[group].max_nodes - pool.groups[group].target_size,
                  pool.total_max_nodes - total_target(pool));
}

int missing_of_minimum(const NodePool& pool, size_t group) {
  return std::max(0, std::min(-above_minimum(pool, group), below_maximum(pool, group)));
}

}  // namespace stowage::nodepools
