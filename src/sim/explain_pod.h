#pragma once

#include <optional>
#include <string>

#include "explain/autoscaler_answers.h"
#include "explain/explain_scheduling.h"
#include "explain/explain_weights.h"
#include "sim/simulation.h"

namespace stowage::sim {

// All that `explain pod` has to say.
struct PodExplanation {
  std::string workload;  // "deployment/web", when the pod is the next one of a workload
  std::string refusal;   // why the API server would not let that pod be created
  std::string trouble;   // why it does not run on the node that it has: "OutOfcpu: Node didn't have enough ..."
  bool is_gated = false;
  PodRequests demand;
  explain::PodAnswer scheduler;
  std::optional<explain::ScaleUpAnswer> autoscaler;  // when it needs a new node
  std::optional<explain::WeightsAnswer> weights;     // when it has a ratio or an order
};

// Explains a pod, or a workload's next pod, which is added to the cluster. Throws InputError when there is none.
// A `simulation` of the input knows of its failures and outages.
PodExplanation ask_about_pod(SimulationInput& input, const nodepools::AutoscalerOptions& options,
                             const ResourceArg& target, Simulation* simulation = nullptr);

// Adds to the answer if the nodes that it counts on are in a stopped zone, which the autoscaler learns only by trying.
void tell_of_stopped_zones(const Cloud& cloud, explain::ScaleUpAnswer& answer);

}  // namespace stowage::sim
