#pragma once

#include "clusterautoscaler/provisioning/launch_options.h"

namespace stowage::clusterautoscaler {

struct ProvisioningPlan {
  struct Launch {
    const nodepools::Offering* offering = nullptr;
    std::string title;          // of the rule
    std::vector<Symbol> zones;  // for the pool, if it is new
    int nodes = 0;
    std::vector<PodId> pods;

    Symbol pool() const { return offering->pool.meta.name; }
    Symbol zone() const { return offering->pool.groups.front().zone; }
  };
  struct NoScaleUpInfo {
    nodepools::EquivalentPods pods;
    std::vector<NoProvisionReason> reasons;
  };

  std::vector<Launch> launches;
  std::vector<NoScaleUpInfo> remain_unschedulable;  // pods that are in neither list wait for the next scan
};

// Plans the nodes that the rules would launch for the pods that fit nowhere in the snapshot. It changes nothing.
ProvisioningPlan plan_provisioning(const nodepools::ProjectedSnapshot& snapshot, nodepools::OfferingCache& cache,
                                   std::span<const nodepools::EquivalentPods> sets);

}  // namespace stowage::clusterautoscaler
