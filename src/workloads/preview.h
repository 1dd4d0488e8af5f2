#pragma once

#include <optional>
#include <string>

#include "base/diagnostics.h"
#include "cluster/cluster.h"

// What the controllers would have filled in, for commands that look at the input as it stands.
namespace stowage {

// Computes the status of each budget that has none.
void fill_budget_statuses(Cluster& cluster);

// Where a claim or claim template names a StorageClass that is absent, or names none while there is no class at all,
// adds a zonal WaitForFirstConsumer class and says so. Also gives the default class to unbound claims without one.
// Call it after loading, and again after applying more objects.
void assume_storage_classes(Cluster& cluster, Diagnostics& diagnostics);

struct NextPod {
  std::optional<Pod> pod;  // admitted, and not yet added; absent when the workload tells nothing about its pods
  std::string refusal;     // why the API server would refuse it (LimitRange, quota, ...), or why there is no pod
};

// The pod that a workload would make next. Its ReplicaSet or Job and its claims are added to the cluster if need be.
// A DaemonSet's is pinned to a node that lacks one, if there is such a node.
NextPod next_pod_of(Cluster& cluster, WorkloadId workload);

}  // namespace stowage
