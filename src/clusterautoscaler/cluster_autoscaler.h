#pragma once

#include <memory>

#include "model/scheduler_profile.h"
#include "nodepools/cluster_state_registry.h"
#include "nodepools/options.h"
#include "state/cluster.h"
#include "state/cluster_writer.h"
#include "state/controller.h"

namespace stowage::clusterautoscaler {

// Grows pools for pods that the scheduler has marked unschedulable, drains and removes unneeded nodes, and keeps
// ratios and orders. It scans on a grid of `scan_interval` that starts when it first sees a pool, and only when a scan
// could differ from the last. Reconcile it after the scheduler.
class Autoscaler : public Controller {
 public:
  // The part that gives weighted pods their node restrictions. Reconcile it before the scheduler.
  virtual Controller& assigner() = 0;
  // With their backoffs, for explanations.
  virtual nodepools::ClusterStateRegistry& groups() = 0;
};

// `profiles` must outlive it.
std::unique_ptr<Autoscaler> make_autoscaler(Cluster& cluster, ClusterWriter& writer, const SchedulerProfiles& profiles,
                                            const nodepools::AutoscalerOptions& options, uint64_t seed);

}  // namespace stowage::clusterautoscaler
