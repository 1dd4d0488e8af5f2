#pragma once

#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "controllers/pod_factory.h"

// Single steps of the controllers, for commands that look at the input as it stands.
namespace stowage::controllers {

// Computes the status of each budget that has none.
void fill_budget_statuses(Cluster& cluster);

// Binds the claims that the volume controller would bind at once, without a pod's node.
void bind_immediate_claims(Cluster& cluster, uint64_t seed);

// Puts on each node the pod of every DaemonSet but `except` that has yet to make any, and returns their names.
std::vector<std::string> start_new_daemon_sets(Cluster& cluster, WorkloadId except);

// If the input has no StorageClass, adds a zonal WaitForFirstConsumer class for each that a claim or claim template
// needs, and says so. If it has some, warns of a name that is none of them. Also gives the default class to unbound
// claims without one.
// Call it after loading, and again after applying more objects.
void assume_storage_classes(Cluster& cluster, Diagnostics& diagnostics);

// Says which of the pod's unbound claims names a StorageClass that does not exist, and what was meant. Else empty.
std::string missing_storage_class(const Cluster& cluster, const Pod& pod);

// The pod that a workload would make next. Its ReplicaSet or Job and its claims are added to the cluster if need be.
// A DaemonSet's is pinned to a node that lacks one, if there is such a node.
NextPod next_pod_of(Cluster& cluster, WorkloadId workload);

}  // namespace stowage::controllers
