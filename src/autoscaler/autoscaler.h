#pragma once

#include <memory>

#include "autoscaler/options.h"
#include "cluster/cluster.h"
#include "cluster/controller.h"
#include "cluster/port.h"
#include "model/scheduler_profile.h"

namespace stowage {

// Grows pools for pods that the scheduler has marked unschedulable, and drains and removes unneeded nodes.
// It scans on a grid of `scan_interval` that starts at the cluster's present time, and only when a scan could differ
// from the last. `profiles` must outlive it.
std::unique_ptr<Controller> make_autoscaler(Cluster& cluster, Port& port, const SchedulerProfiles& profiles,
                                            const AutoscalerOptions& options, uint64_t seed);

}  // namespace stowage
