#pragma once

#include <memory>

#include "model/scheduler_profile.h"
#include "state/cluster.h"
#include "state/cluster_writer.h"
#include "state/controller.h"

namespace stowage::scheduler {

// Binds pending pods, marks those that fit nowhere, preempts, and retries when something relevant changes.
// A pod with a ratio or an order waits until it has been given a node restriction.
// `profiles` must outlive it.
std::unique_ptr<Controller> make_scheduler(Cluster& cluster, ClusterWriter& writer, const SchedulerProfiles& profiles,
                                           uint64_t seed);

}  // namespace stowage::scheduler
