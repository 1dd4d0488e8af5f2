#pragma once

#include <memory>

#include "cluster/cluster.h"
#include "cluster/controller.h"
#include "cluster/port.h"
#include "model/scheduler_profile.h"

namespace stowage {

// Binds pending pods, marks those that fit nowhere, preempts, and retries when something relevant changes.
// A pod with a ratio or an order waits until it has been given a route.
// `profiles` must outlive it.
std::unique_ptr<Controller> make_scheduler(Cluster& cluster, Port& port, const SchedulerProfiles& profiles,
                                           uint64_t seed);

}  // namespace stowage
