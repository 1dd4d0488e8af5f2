#pragma once

#include <set>

#include "workloads/work_queue.h"

namespace stowage::workloads {

// The status that Kubernetes would give a budget now.
DisruptionBudget::Status budget_status(const Cluster& cluster, const DisruptionBudget& budget);

// Keeps the status of PodDisruptionBudgets, and serves the Eviction API from it.
class Budgets : public Part {
 public:
  explicit Budgets(Cluster& cluster);

  void on_pod(const PodChange& change) {
    if (!cluster_.all<DisruptionBudget>().empty()) pod_changed(change);
  }
  void on_object(const ObjectChange& change);
  Wakeup wakeup() const { return queue_.wakeup(); }
  void reconcile();

  Outcome evict(PodId id, std::optional<Duration> grace);
  // Why the Eviction API would refuse, in its words; empty when it would not.
  std::string eviction_refusal(PodId id);

 private:
  struct Verdict {
    std::string refusal;
    BudgetId charged;  // the budget that pays for the eviction, if any does
  };

  void pod_changed(const PodChange& change);
  void mark_budgets_of(const PodClass& cls);
  void mark_budgets_of(WorkloadId workload);
  void refresh(BudgetId id);
  void write(BudgetId id, const DisruptionBudget::Status& status);
  Verdict judge_eviction(const Pod& pod);

  Cluster& cluster_;
  WorkQueue<DisruptionBudget> queue_;
  std::set<BudgetId> stale_;   // their pods have changed by other means than eviction
  std::vector<int> replicas_;  // by workload slot, as last seen
  bool is_own_change_ = false;
};

}  // namespace stowage::workloads
