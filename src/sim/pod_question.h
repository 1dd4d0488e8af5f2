#pragma once

#include <optional>
#include <string>

#include "autoscaler/explain.h"
#include "scheduler/explain.h"
#include "sim/world.h"

namespace stowage {

// All that `explain pod` has to say.
struct PodExplanation {
  std::string workload;  // "deployment/web", when the pod is the next one of a workload
  std::string refusal;   // why the API server would not let that pod be created
  PodDemand demand;
  PodAnswer scheduler;
  std::optional<ScaleUpAnswer> autoscaler;  // when it needs a new node
};

// Asks of a pod, or of a workload's next pod, which is added to the cluster. Throws InputError when there is none.
PodExplanation ask_about_pod(World& world, const AutoscalerOptions& options, const Target& target);

}  // namespace stowage
