#pragma once

#include <map>

#include "workloads/budgets.h"
#include "workloads/part.h"
#include "workloads/vpa/recommender.h"

namespace stowage::workloads {

// Runs the recommender and the updater once a minute, for the VerticalPodAutoscalers whose targets have a load.
// The others keep the status that they came with, and evict nothing.
class VerticalAutoscalers : public Part {
 public:
  VerticalAutoscalers(Cluster& cluster, Budgets& budgets);

  void on_object(const ObjectChange& change);
  Wakeup wakeup() const { return {.periodic = next_round_}; }
  void reconcile();

 private:
  void wake();
  void run(VpaId id, WorkloadId target);

  Cluster& cluster_;
  Budgets& budgets_;
  std::map<VpaId, VpaSampler> samplers_;
  Instant next_round_ = kNever;
};

}  // namespace stowage::workloads
