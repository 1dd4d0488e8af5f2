#pragma once

#include <vector>

#include "cluster/cluster.h"

namespace stowage::workloads {

// The `count` active pods that a ReplicaSet, or a Job, gives up first.
std::vector<PodId> pods_to_give_up(const Cluster& cluster, WorkloadId owner, int count);

}  // namespace stowage::workloads
