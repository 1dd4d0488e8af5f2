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

  std::vector<ExpansionOption> options;  // every group that could help
  std::vector<ScaleUpInfo> growth;       // what to ask for
  std::vector<PodId> helped;
  std::vector<Refusal> refusals;
};

// One scale-up decision for pods that found no room in the outlook. It changes nothing.
ScaleUpPlan plan_scale_up(nodepools::ProjectedSnapshot& snapshot, std::span<const nodepools::EquivalentPods> sets,
                          Random& random);

// How many more nodes --max-nodes-total allows.
int room_in_cluster(const nodepools::AutoscalerOptions& options, const nodepools::ClusterStateRegistry& groups);

// Why a group cannot grow now, whatever the pod, in the words of NotTriggerScaleUp. Empty when it can.
std::string why_group_cannot_grow(const nodepools::AutoscalerOptions& options,
                                  const nodepools::ClusterStateRegistry& groups,
                                  const nodepools::ResourceLimiter& totals, const nodepools::NodeGroupState& state);

// For --enforce-node-group-min-size: what brings the groups up to their minimums.
std::vector<ScaleUpInfo> plan_growth_to_minimum(const nodepools::ProjectedSnapshot& snapshot);

}  // namespace stowage::clusterautoscaler
