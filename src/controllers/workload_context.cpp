#include "controllers/workload_context.h"

namespace stowage::controllers {

WorkloadQueue::WorkloadQueue(const Cluster& cluster, Purpose purpose) : cluster_(cluster) {
  if (purpose == Purpose::kDryRun) return;
  cluster.all<Workload>().for_each([&](WorkloadId id, const Workload&) {
    queue_.mark(id);
    for (const PodId pod : cluster.pods_of(id)) count(PodIndexedFields::of(cluster[pod]), +1);
  });
}

void WorkloadQueue::on_object(const ObjectChange& change) {
  const WorkloadId id = change.as<Workload>();
  if (!id) return;
  if (change.type == Change::kAdded) at_slot(tallies_, id) = {};
  queue_.mark(id);
  if (const WorkloadId owner = cluster_[id].owner; cluster_.get(owner) != nullptr) queue_.mark(owner);
}

}  // namespace stowage::controllers
