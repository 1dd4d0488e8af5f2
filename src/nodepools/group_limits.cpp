#include "nodepools/group_limits.h"

#include <algorithm>

namespace stowage::nodepools {

NodeGroupRef group_in_zone(const Cluster& cluster, PoolId id, Symbol zone) {
  const NodePool* pool = cluster.get(id);
  for (size_t index = 0; pool != nullptr && index < pool->groups.size(); ++index) {
    if (pool->groups[index].zone == zone) return {id, index};
  }
  return {};
}

NodeGroupRef group_of_node(const Cluster& cluster, const Node& node) {
  const PoolId pool = cluster.pool_of(node);
  const std::optional<size_t> index = pool ? group_index(cluster[pool], node) : std::nullopt;
  return index ? NodeGroupRef{pool, *index} : NodeGroupRef{};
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

std::optional<size_t> group_index(const NodePool& pool, const Node& node) {
  const Symbol zone = node.zone();
  const auto found = std::ranges::find(pool.groups, zone, &NodeGroup::zone);
  if (found != pool.groups.end()) return found - pool.groups.begin();
  if (!pool.groups.empty() && (zone.empty() || pool.groups.front().zone.empty())) return 0;
  return std::nullopt;
}

int total_target(const NodePool& pool) {
  int total = 0;
  for (const NodeGroup& group : pool.groups) total += group.target_size;
  return total;
}

NodeRestriction::Group restriction_group(const NodePool& pool, size_t group) {
  return {pool.meta.name, pool.groups.size() == 1 ? Symbol{} : pool.groups[group].zone};
}

std::vector<NodeRestriction::Group> groups_above_minimum(const Cluster& cluster) {
  std::vector<NodeRestriction::Group> found;
  cluster.all<NodePool>().for_each([&](PoolId, const NodePool& pool) {
    for (size_t group = 0; group < pool.groups.size(); ++group) {
      if (!is_at_minimum(pool, group)) found.push_back(restriction_group(pool, group));
    }
  });
  return found;
}

}  // namespace stowage::nodepools
