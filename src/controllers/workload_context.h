#pragma once

#include "controllers/pod_factory.h"
#include "controllers/work_queue.h"

namespace stowage::controllers {

// A workload's pods, counted as they change.
struct PodTally {
  int active = 0;
  int ready = 0;        // of the active
  int terminating = 0;  // and not finished
};

// One queue for every kind of workload. A change to a pod or a workload marks its owner.
class WorkloadQueue : public ControllerBase {
 public:
  // A dry run syncs nothing, so it is spared the count of every pod.
  enum class Purpose : uint8_t { kSync, kDryRun };

  WorkloadQueue(const Cluster& cluster, Purpose purpose);

  void on_pod(const PodChange& change) {
    count(change.before, -1);
    count(change.after, +1);
  }
  void on_object(const ObjectChange& change);
  Requeue requeue() const { return queue_.requeue(); }

  WorkQueue<Workload>& queue() { return queue_; }
  PodTally tally(WorkloadId id) const { return id.index < tallies_.size() ? tallies_[id.index] : PodTally{}; }

 private:
  void count(const PodIndexedFields& pod, int sign) {
    if (!cluster_.all<Workload>().contains(pod.owner)) return;
    queue_.mark(pod.owner);
    if (pod.is_finished()) return;
    PodTally& tally = at_slot(tallies_, pod.owner);
    (pod.terminating ? tally.terminating : tally.active) += sign;
    if (pod.ready && !pod.terminating) tally.ready += sign;
  }

  const Cluster& cluster_;
  WorkQueue<Workload> queue_;
  std::vector<PodTally> tallies_;  // by slot
};

// The state that the controllers of all kinds of workload share.
struct WorkloadContext {
  WorkloadContext(Cluster& observed, uint64_t seed, WorkloadQueue::Purpose purpose)
      : cluster(observed),
        workloads(observed, purpose),
        quotas(observed),
        factory(observed, workloads.queue(), quotas, seed) {}

  Cluster& cluster;
  WorkloadQueue workloads;
  ResourceQuotaController quotas;
  PodFactory factory;
};

// Whether the controller of its kind acts for it. PlaceholderOwners handles the others.
inline bool is_managed(const Workload& workload) {
  return workload.owner_state == OwnerState::kPresent && workload.kind != WorkloadKind::kCustom &&
         workload.pod.spec != nullptr && workload.meta.deleted == kNever;
}

inline bool has_replicas(WorkloadKind kind) {
  return kind == WorkloadKind::kDeployment || kind == WorkloadKind::kReplicaSet ||
         kind == WorkloadKind::kReplicationController || kind == WorkloadKind::kStatefulSet ||
         kind == WorkloadKind::kRollout;
}

// Whether set_replicas has an effect on it.
inline bool is_scalable(const Workload& workload) {
  return workload.has_scale || (has_replicas(workload.kind) && is_managed(workload));
}

inline void set_replicas(Cluster& cluster, WorkloadId id, int replicas) {
  cluster.update(id, [&](Workload& scaled) {
    scaled.replicas = replicas;
    ++scaled.meta.generation;
  });
}

}  // namespace stowage::controllers
