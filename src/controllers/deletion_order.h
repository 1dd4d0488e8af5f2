#pragma once

#include <vector>

#include "state/cluster.h"

namespace stowage::controllers {

// The `count` active pods that a ReplicaSet, or a Job, gives up first.
std::vector<PodId> pods_to_give_up(const Cluster& cluster, WorkloadId owner, int count);

}  // namespace stowage::controllers
