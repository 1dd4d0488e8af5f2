#pragma once

#include <string>
#include <vector>

#include "nodepools/cluster_state_registry.h"
#include "nodepools/drainability.h"

namespace stowage::nodepools {

// Counts the cluster, upcoming nodes included, against --max-nodes-total and the totals of cores, memory and GPUs.
class ResourceLimiter {
 public:
  ResourceLimiter(const Cluster& cluster, const ClusterStateRegistry& groups, const AutoscalerOptions& options);

  // Returns how many more such nodes the totals' maximums allow.
  int nodes_allowed(const Node& node) const;
  // Names the totals that allow no more such nodes: "cpu", "memory" or a GPU type.
  std::vector<std::string> exceeded_by(const Node& node) const;
  // Returns whether the minimums are met without this node.
  bool can_spare(const Node& node) const;
  void count(const Node& node, int copies);

  // Returns how many more nodes --max-nodes-total allows.
  int nodes_left_in_cluster() const;
  // Returns why a group cannot grow now, whatever the pod, in the words of NotTriggerScaleUp. It is empty if it can.
  std::string why_cannot_grow(const NodeGroupState& state) const;

 private:
  struct Total {
    Symbol name;
    TotalLimit limit;
    int64_t amount = 0;

    int64_t share_of(const Node& node) const;
    int64_t nodes_allowed(const Node& node) const;
  };

  const ClusterStateRegistry& groups_;
  int max_nodes_total_;
  std::vector<Total> totals_;
};

// Counts the nodes that are chosen to go against the minimums of their groups, their pools and the cluster.
class ScaleDownLimits {
 public:
  ScaleDownLimits(const Cluster& cluster, const ClusterStateRegistry& groups, const AutoscalerOptions& options)
      : groups_(groups), totals_(cluster, groups, options), taken_(groups.all().size()) {}

  // Returns kNodeGroupMinSizeReached, kMinimalResourceLimitExceeded or kNone.
  UnremovableReason unremovable_reason(const NodeGroupState& state) const;
  bool allows(const NodeGroupState& state) const { return unremovable_reason(state) == UnremovableReason::kNone; }
  void take(const NodeGroupState& state);

 private:
  int left_in(const NodeGroupState& state) const;

  const ClusterStateRegistry& groups_;
  ResourceLimiter totals_;
  std::vector<int> taken_;  // by group
};

}  // namespace stowage::nodepools
