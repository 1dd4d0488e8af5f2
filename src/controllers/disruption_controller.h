#pragma once

#include <set>

#include "controllers/work_queue.h"

namespace stowage::controllers {

// The status that Kubernetes would give a budget now.
PodDisruptionBudget::Status budget_status(const Cluster& cluster, const PodDisruptionBudget& budget);

// Keeps the status of PodDisruptionBudgets, and serves the Eviction API from it.
class DisruptionController : public ControllerBase {
 public:
  explicit DisruptionController(Cluster& cluster);

  void on_pod(const PodChange& change) {
    if (!cluster_.all<PodDisruptionBudget>().empty()) pod_changed(change);
  }
  void on_object(const ObjectChange& change);
  Requeue requeue() const { return queue_.requeue(); }
  void reconcile();

  ActionResult evict(PodId id, std::optional<Duration> grace);
  // The Eviction API's message if it would refuse; otherwise empty.
  std::string eviction_refusal(PodId id);

 private:
  struct EvictionCheck {
    std::string refusal;
    PdbId charged;  // the budget that pays for the eviction, if any does
  };

  void pod_changed(const PodChange& change);
  void mark_budgets_of(const PodClass& cls);
  void mark_budgets_of(WorkloadId workload);
  void refresh(PdbId id);
  void write(PdbId id, const PodDisruptionBudget::Status& status);
  EvictionCheck check_eviction(const Pod& pod);

  Cluster& cluster_;
  WorkQueue<PodDisruptionBudget> queue_;
  std::set<PdbId> stale_;      // their pods have changed by other means than eviction
  std::vector<int> replicas_;  // by workload slot, as last seen
  bool is_own_change_ = false;
};

}  // namespace stowage::controllers
