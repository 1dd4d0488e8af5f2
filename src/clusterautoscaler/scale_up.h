#pragma once

#include <string>

#include "clusterautoscaler/balancing.h"
#include "clusterautoscaler/expander.h"
#include "nodepools/resource_limiter.h"

namespace stowage::clusterautoscaler {

struct ScaleUpPlan {
  // Pods that no group can take, with the text that follows "pod didn't trigger scale-up: ".
  struct Refusal {
    nodepools::EquivalentPods pods;
    std::string reasons;
  };

  std::vector<ExpansionOption> options;        // every group that could help
  std::vector<nodepools::ScaleUpInfo> growth;  // what to ask for
  std::vector<PodId> helped;
  std::vector<Refusal> refusals;
};

// One scale-up decision for pods that found no room in the outlook. It changes nothing.
ScaleUpPlan plan_scale_up(nodepools::ProjectedSnapshot& snapshot, std::span<const nodepools::EquivalentPods> sets,
                          Random& random);

// For --enforce-node-group-min-size: what brings the groups up to their minimums.
std::vector<nodepools::ScaleUpInfo> plan_growth_to_minimum(const nodepools::ProjectedSnapshot& snapshot);

void record_triggered_scale_up(Cluster& cluster, std::span<const PodId> pods, const std::string& detail);

}  // namespace stowage::clusterautoscaler
