#pragma once

#include <map>

#include "controllers/disruption_controller.h"
#include "controllers/vpa/recommender.h"

namespace stowage::controllers {

// Runs the recommender and the updater once a minute, for the VerticalPodAutoscalers whose targets have a load.
// The others keep the status that they came with, and evict nothing.
class VpaController : public ControllerBase {
 public:
  VpaController(Cluster& cluster, DisruptionController& budgets);

  void on_object(const ObjectChange& change);
  Requeue requeue() const { return {.periodic = next_round_}; }
  void reconcile();

 private:
  void wake();
  void run(VpaId id, WorkloadId target);

  Cluster& cluster_;
  DisruptionController& budgets_;
  std::map<VpaId, VpaSampler> samplers_;
  Instant next_round_ = kNever;
};

}  // namespace stowage::controllers
