#include "controllers/replica_set.h"

#include "controllers/pod_deletion.h"
#include "controllers/status.h"

namespace stowage::controllers {

Requeue sync_replica_set(WorkloadContext& context, WorkloadId id) {
  Cluster& cluster = context.cluster;
  const Workload& set = cluster[id];
  const int lacking = set.replicas - context.workloads.tally(id).active;
  if (lacking > 0) context.factory.create(id, set.pod, lacking);
  if (lacking < 0) {
    for (const PodId pod : pods_to_delete(cluster, id, -lacking)) delete_owned_pod(cluster, set, pod);
  }

  const PodTally tally = context.workloads.tally(id);
  const Availability availability = set.min_ready == 0s ? Availability{tally.ready} : Availability::of(cluster, id);
  WorkloadStatus status = set.status;
  status.replicas = tally.active;
  status.ready = tally.ready;
  status.available = availability.available;
  if (const std::string* failure = context.factory.failure(id)) {
    set_condition(status, {Symbol("ReplicaFailure"), true, Symbol("FailedCreate"), *failure}, cluster.now());
  } else {
    remove_condition(status, "ReplicaFailure");
  }
  write_status(cluster, id, std::move(status));
  // Recreate waits for the last old pod to go, which no status shows.
  if (tally.active + tally.terminating == 0 && cluster.get(set.owner) != nullptr)
    context.workloads.queue().mark(set.owner);
  return {.work = availability.next};
}

}  // namespace stowage::controllers
