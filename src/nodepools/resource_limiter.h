#pragma once

#include <string>
#include <vector>

#include "nodepools/cluster_state_registry.h"

namespace stowage::nodepools {

// The cluster's cores, memory and GPUs, upcoming nodes included, against --cores-total, --memory-total and --gpu-total.
class ResourceLimiter {
 public:
  ResourceLimiter(const Cluster& cluster, const ClusterStateRegistry& groups, const AutoscalerOptions& options);

  // How many more such nodes the maximums allow.
  int room_for(const Node& node) const;
  // The names of those that allow none: "cpu", "memory" or a GPU type.
  std::vector<std::string> exceeded_by(const Node& node) const;
  // Whether the minimums hold without this node.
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
    int64_t room_for(const Node& node) const;
  };

  const ClusterStateRegistry& groups_;
  int max_nodes_total_;
  std::vector<Total> totals_;
};

}  // namespace stowage::nodepools
