#include "workloads/preview.h"

#include "workloads/budgets.h"
#include "workloads/volumes.h"
#include "workloads/workload_controllers.h"

namespace stowage {

void fill_budget_statuses(Cluster& cluster) {
  for (const BudgetId id : cluster.all<DisruptionBudget>().ids()) {
    if (cluster[id].status) continue;
    const DisruptionBudget::Status status = workloads::budget_status(cluster, cluster[id]);
    cluster.update(id, [&](DisruptionBudget& budget) { budget.status = status; });
  }
}

NextPod next_pod_of(Cluster& cluster, WorkloadId workload) {
  workloads::Context context(cluster, 0);
  NextPod next = workloads::WorkloadControllers(context).next_pod(workload);
  if (next.pod) workloads::ensure_ephemeral_claims(cluster, *next.pod);
  return next;
}

}  // namespace stowage
