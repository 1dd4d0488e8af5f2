#pragma once

#include "clusterautoscaler/provisioning/launch_options.h"

namespace stowage::clusterautoscaler {

struct ProvisioningPlan {
  struct Launch {
    const nodepools::Offering* offer = nullptr;
    std::string title;          // of the rule
    std::vector<Symbol> zones;  // for the pool, if it is new
    int nodes = 0;
    std::vector<PodId> pods;

    Symbol pool() const { return offer->pool.meta.name; }
    Symbol zone() const { return offer->pool.groups.front().zone; }
  };
  struct Refusal {
    nodepools::EquivalentPods pods;
    std::vector<ProvisioningObstacle> obstacles;
  };

  std::vector<Launch> launches;
  std::vector<Refusal> refusals;  // pods that are in neither list wait for the next scan
};

// The nodes that the rules would launch for pods that found no room in the outlook. It changes nothing.
ProvisioningPlan plan_provisioning(const nodepools::ProjectedSnapshot& snapshot, nodepools::OfferingCache& book,
                                   std::span<const nodepools::EquivalentPods> sets);

}  // namespace stowage::clusterautoscaler
