#pragma once

#include "autoscaler/cluster_totals.h"
#include "autoscaler/removal_rules.h"

namespace stowage {

// Counts the nodes that are chosen to go against the minimums of their groups, their pools and the cluster.
class RemovalAllowance {
 public:
  RemovalAllowance(const Cluster& cluster, const NodeGroups& groups, const AutoscalerOptions& options)
      : groups_(groups), totals_(cluster, groups, options), taken_(groups.all().size()) {}

  // kNodeGroupMinSizeReached, kMinimalResourceLimitExceeded or none.
  KeepReason objection(const GroupState& state) const;
  void take(const GroupState& state);

 private:
  int left_in(const GroupState& state) const;

  const NodeGroups& groups_;
  ClusterTotals totals_;
  std::vector<int> taken_;  // by group
};

}  // namespace stowage
