#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "controllers/controller_base.h"
#include "controllers/gangs/kueue_queues.h"

namespace stowage::controllers {

// Kueue's webhook: suspends a new Job that names a LocalQueue, or whose namespace has the one named default.
// Kueue is taken to run where the cluster has any LocalQueue.
void suspend_for_kueue(Cluster& cluster, WorkloadId job);

// Kueue's Job reconciler and its scheduler: gives each queued Job a Workload, and starts it once that is admitted.
// It runs straight after the workloads' controllers, so that a new Job has been suspended.
class KueueController : public ControllerBase {
 public:
  explicit KueueController(Cluster& cluster) : cluster_(cluster), is_due_(!cluster.all<KueueObject>().empty()) {}

  void on_object(const ObjectChange& change);
  Requeue requeue() const { return at_once_if(is_due_); }
  void reconcile();
  void list_blocked_work(std::vector<BlockedWork>& blocked_work) const;

 private:
  Cluster& cluster_;
  bool is_due_;
  std::unique_ptr<KueueQueues> queues_;  // null before the first reconcile
  bool are_queues_stale_ = true;
  std::vector<std::pair<Symbol, Symbol>> deleted_jobs_;  // namespace and name
};

struct QueueAnswer {
  std::string message;
  std::vector<std::string> fixes;  // each was tried as a what-if
};

// Lets Kueue admit what it would now, and says why this Job still waits, if it does.
std::optional<QueueAnswer> explain_queued_job(Cluster& cluster, WorkloadId job);

}  // namespace stowage::controllers
