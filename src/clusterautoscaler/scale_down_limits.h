#pragma once

#include "nodepools/drainability.h"
#include "nodepools/resource_limiter.h"

namespace stowage::clusterautoscaler {

// Counts the nodes that are chosen to go against the minimums of their groups, their pools and the cluster.
class ScaleDownLimits {
 public:
  ScaleDownLimits(const Cluster& cluster, const nodepools::ClusterStateRegistry& groups,
                  const nodepools::AutoscalerOptions& options)
      : groups_(groups), totals_(cluster, groups, options), taken_(groups.all().size()) {}

  // kNodeGroupMinSizeReached, kMinimalResourceLimitExceeded or none.
  nodepools::UnremovableReason objection(const nodepools::NodeGroupState& state) const;
  void take(const nodepools::NodeGroupState& state);

 private:
  int left_in(const nodepools::NodeGroupState& state) const;

  const nodepools::ClusterStateRegistry& groups_;
  nodepools::ResourceLimiter totals_;
  std::vector<int> taken_;  // by group
};

}  // namespace stowage::clusterautoscaler
