#pragma once

#include <string>

#include "autoscaler/balancing.h"
#include "autoscaler/cluster_totals.h"
#include "autoscaler/expander.h"

namespace stowage {

struct ScaleUpPlan {
  // Pods that no group can take, with the text that follows "pod didn't trigger scale-up: ".
  struct Refusal {
    AlikePods pods;
    std::string reasons;
  };

  std::vector<GrowthOption> options;  // every group that could help
  std::vector<Growth> growth;         // what to ask for
  std::vector<PodId> helped;
  std::vector<Refusal> refusals;
};

// One scale-up decision for pods that found no room in the outlook. It changes nothing.
ScaleUpPlan plan_scale_up(Outlook& outlook, std::span<const AlikePods> sets, Random& random);

// How many more nodes --max-nodes-total allows.
int room_in_cluster(const AutoscalerOptions& options, const NodeGroups& groups);

// Why a group cannot grow now, whatever the pod, in the words of NotTriggerScaleUp. Empty when it can.
std::string why_group_cannot_grow(const AutoscalerOptions& options, const NodeGroups& groups,
                                  const ClusterTotals& totals, const GroupState& state);

// For --enforce-node-group-min-size: what brings the groups up to their minimums.
std::vector<Growth> plan_growth_to_minimum(const Outlook& outlook);

}  // namespace stowage
