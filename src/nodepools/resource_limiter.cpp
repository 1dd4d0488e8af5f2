#include "nodepools/resource_limiter.h"

#include <algorithm>
#include <limits>

#include "model/well_known.h"
#include "nodepools/drainability.h"

namespace stowage::nodepools {

ResourceLimiter::ResourceLimiter(const Cluster& cluster, const ClusterStateRegistry& groups,
                                 const AutoscalerOptions& options)
    : totals_{{known::kCpu, options.cores_total},
              {known::kMemory, {options.memory_total_gib.min << 30, options.memory_total_gib.max << 30}}} {
  for (const GpuLimit& gpu : options.gpu_total) totals_.push_back({gpu.type, gpu.limit});
  for (const NodeGroupState& state : groups.all()) count(groups.group(state).template_node, groups.target(state));
  for (const NodeId id : groups.ungrouped_nodes()) {
    if (const Node* node = cluster.get(id)) count(*node, 1);
  }
}

int64_t ResourceLimiter::Total::share_of(const Node& node) const {
  const bool is_gpu = name != known::kCpu && name != known::kMemory;
  if (is_gpu && gpu_type_of(node) != name) return 0;
  const Symbol resource = is_gpu ? gpu_resource_of(node) : name;
  const int64_t offered = std::max(node.capacity.get(resource).value(), node.allocatable.get(resource).value());
  // Capped far above any machine, so that a pool's sum cannot overflow.
  return std::min(offered, int64_t{1} << 46);
}

int64_t ResourceLimiter::Total::room_for(const Node& node) const {
  const int64_t share = share_of(node);
  return share > 0 ? std::max<int64_t>(limit.max - amount, 0) / share : std::numeric_limits<int>::max();
}

int ResourceLimiter::room_for(const Node& node) const {
  int64_t room = std::numeric_limits<int>::max();
  for (const Total& total : totals_) room = std::min(room, total.room_for(node));
  return static_cast<int>(room);
}

std::vector<std::string> ResourceLimiter::exceeded_by(const Node& node) const {
  std::vector<std::string> names;
  for (const Total& total : totals_) {
    if (total.room_for(node) == 0) names.push_back(total.name.str());
  }
  return names;
}

bool ResourceLimiter::can_spare(const Node& node) const {
  return std::ranges::all_of(totals_, [&](const Total& total) {
    const int64_t share = total.limit.min > 0 ? total.share_of(node) : 0;
    return share == 0 || total.amount - share >= total.limit.min;
  });
}

void ResourceLimiter::count(const Node& node, int copies) {
  for (Total& total : totals_) total.amount += copies * total.share_of(node);
}

}  // namespace stowage::nodepools
