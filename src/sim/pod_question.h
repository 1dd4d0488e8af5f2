#pragma once

#include <optional>
#include <string>

#include "autoscaler/explain.h"
#include "autoscaler/weights/explain_weights.h"
#include "scheduler/explain.h"
#include "sim/world.h"

namespace stowage {

// All that `explain pod` has to say.
struct PodExplanation {
  std::string workload;  // "deployment/web", when the pod is the next one of a workload
  std::string refusal;   // why the API server would not let that pod be created
  std::string trouble;   // why it does not run on the node that it has: "OutOfcpu: Node didn't have enough ..."
  bool is_gated = false;
  PodDemand demand;
  PodAnswer scheduler;
  std::optional<ScaleUpAnswer> autoscaler;  // when it needs a new node
  std::optional<WeightsAnswer> weights;     // when it has a ratio or an order
};

// Asks of a pod, or of a workload's next pod, which is added to the cluster. Throws InputError when there is none.
// `groups` are a simulation's, which know of its failures.
PodExplanation ask_about_pod(World& world, const AutoscalerOptions& options, const Target& target,
                             NodeGroups* groups = nullptr);

}  // namespace stowage
