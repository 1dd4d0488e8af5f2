#pragma once

#include <optional>
#include <vector>

#include "state/cluster.h"

namespace stowage::controllers {

// The API server's DELETE: a pod that no kubelet runs goes at once, and any other starts to terminate.
// A mirror pod stays, since its kubelet would put it back.
void delete_pod(Cluster& cluster, PodId id, std::optional<Duration> grace = {});

// The same, for a pod that has to leave its node.
void evict_pod(Cluster& cluster, PodId id, std::optional<Duration> grace = {});

// The same, with its controller's event.
void delete_owned_pod(Cluster& cluster, const Workload& owner, PodId id);

// A copy, so that the pods may change while it is walked.
inline std::vector<PodId> copy_pods_of(const Cluster& cluster, WorkloadId owner) {
  const std::span<const PodId> pods = cluster.pods_of(owner);
  return {pods.begin(), pods.end()};
}

// The `count` active pods that a ReplicaSet, or a Job, deletes first: getPodsToDelete.
std::vector<PodId> pods_to_delete(const Cluster& cluster, WorkloadId owner, int count);

}  // namespace stowage::controllers
