#pragma once

#include <memory>

#include "autoscaler/node_groups.h"
#include "autoscaler/options.h"
#include "cluster/cluster.h"
#include "cluster/controller.h"
#include "cluster/port.h"
#include "model/scheduler_profile.h"

namespace stowage {

// Grows pools for pods that the scheduler has marked unschedulable, drains and removes unneeded nodes, and keeps
// ratios and orders. It scans on a grid of `scan_interval` that starts when it first sees a pool, and only when a scan
// could differ from the last. Reconcile it after the scheduler.
class Autoscaler : public Controller {
 public:
  // The part that gives weighted pods their routes. Reconcile it before the scheduler.
  virtual Controller& router() = 0;
  // With their backoffs, for explanations.
  virtual NodeGroups& groups() = 0;
};

// `profiles` must outlive it.
std::unique_ptr<Autoscaler> make_autoscaler(Cluster& cluster, Port& port, const SchedulerProfiles& profiles,
                                            const AutoscalerOptions& options, uint64_t seed);

}  // namespace stowage
