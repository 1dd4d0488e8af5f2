#pragma once

#include "controllers/pod_factory.h"
#include "controllers/workload_queue.h"

namespace stowage::controllers {

// What the controllers of all kinds of workload work with.
struct Context {
  Context(Cluster& observed, uint64_t seed)
      : cluster(observed), workloads(observed), quotas(observed), factory(observed, workloads.queue(), quotas, seed) {}

  Cluster& cluster;
  WorkloadQueue workloads;
  Quotas quotas;
  PodFactory factory;
};

// Whether its own controller acts for it. An owner that the input lacks is only stood in for.
inline bool is_managed(const Workload& workload) {
  return workload.owner_state == OwnerState::kPresent && workload.kind != WorkloadKind::kCustom &&
         workload.pod.spec != nullptr && workload.meta.deleted == kNever;
}

inline bool has_replicas(WorkloadKind kind) {
  return kind == WorkloadKind::kDeployment || kind == WorkloadKind::kReplicaSet ||
         kind == WorkloadKind::kReplicationController || kind == WorkloadKind::kStatefulSet;
}

inline void set_replicas(Cluster& cluster, WorkloadId id, int replicas) {
  cluster.update(id, [&](Workload& scaled) {
    scaled.replicas = replicas;
    ++scaled.meta.generation;
  });
}

}  // namespace stowage::controllers
