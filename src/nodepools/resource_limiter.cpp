#include "nodepools/resource_limiter.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <limits>

#include "base/format.h"
#include "model/well_known.h"

namespace stowage::nodepools {

ResourceLimiter::ResourceLimiter(const Cluster& cluster, const ClusterStateRegistry& groups,
                                 const AutoscalerOptions& options)
    : groups_(groups),
      max_nodes_total_(options.max_nodes_total),
      totals_{{known::kCpu, options.cores_total},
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

int64_t ResourceLimiter::Total::nodes_allowed(const Node& node) const {
  const int64_t share = share_of(node);
  return share > 0 ? std::max<int64_t>(limit.max - amount, 0) / share : std::numeric_limits<int>::max();
}

int ResourceLimiter::nodes_allowed(const Node& node) const {
  int64_t free = std::numeric_limits<int>::max();
  for (const Total& total : totals_) free = std::min(free, total.nodes_allowed(node));
  return static_cast<int>(free);
}

std::vector<std::string> ResourceLimiter::exceeded_by(const Node& node) const {
  std::vector<std::string> names;
  for (const Total& total : totals_) {
    if (total.nodes_allowed(node) == 0) names.push_back(total.name.str());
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

int ResourceLimiter::nodes_left_in_cluster() const {
  return max_nodes_total_ > 0 ? std::max(max_nodes_total_ - groups_.cluster_size(), 0)
                              : std::numeric_limits<int>::max();
}

std::string ResourceLimiter::why_cannot_grow(const NodeGroupState& state) const {
  if (nodes_left_in_cluster() == 0) return "max total nodes in cluster reached";
  if (is_grown_by_rules(groups_.pool(state))) return "grown only by the rules that provisioned it";
  if (!groups_.is_healthy(state)) return "not ready for scale-up";
  if (groups_.is_backed_off(state)) return "in backoff after failed scale-up";
  if (groups_.headroom(state) == 0) return "max node group size reached";
  const std::vector<std::string> exceeded = exceeded_by(groups_.group(state).template_node);
  if (!exceeded.empty()) return fmt::format("max cluster {} limit reached", absl::StrJoin(exceeded, ", "));
  if (!groups_.group(state).options.zero_or_max_node_scaling) return "";
  const int nodes = groups_.headroom(state);
  if (nodes > nodes_left_in_cluster()) return "atomic scale-up exceeds cluster node count limit";
  return nodes > nodes_allowed(groups_.group(state).template_node) ? "atomic scale-up exceeds cluster resource limits"
                                                                   : "";
}

int ScaleDownLimits::left_in(const NodeGroupState& state) const {
  // Nodes on their way may yet fail, so they do not make up a minimum.
  return std::min(groups_.target(state), state.registered()) - taken_[&state - groups_.all().data()];
}

UnremovableReason ScaleDownLimits::unremovable_reason(const NodeGroupState& state) const {
  int left_in_pool = 0;
  for (const NodeGroupState& other : groups_.all()) left_in_pool += other.pool == state.pool ? left_in(other) : 0;
  const NodeGroup& group = groups_.group(state);
  if (left_in(state) <= group.min_nodes || left_in_pool <= groups_.pool(state).total_min_nodes) {
    return UnremovableReason::kNodeGroupMinSizeReached;
  }
  return totals_.can_spare(group.template_node) ? UnremovableReason::kNone
                                                : UnremovableReason::kMinimalResourceLimitExceeded;
}

void ScaleDownLimits::take(const NodeGroupState& state) {
  ++taken_[&state - groups_.all().data()];
  totals_.count(groups_.group(state).template_node, -1);
}

}  // namespace stowage::nodepools
