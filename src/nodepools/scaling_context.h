#pragma once

#include "model/scheduler_profile.h"
#include "nodepools/options.h"
#include "scheduler/filter_plugins.h"
#include "state/cluster.h"

namespace stowage::nodepools {

// The inputs that all parts of an autoscaler share, as in Cluster Autoscaler's AutoscalingContext.
struct ScalingContext {
  Cluster& cluster;
  const SchedulerProfiles& profiles;
  const AutoscalerOptions& options;

  const SchedulerProfile& profile_of(const Pod& pod) const { return profiles.of(pod.spec().scheduler_name); }
  scheduler::FilterPlugins filter_plugins(PodId pod) const { return {cluster, profile_of(cluster[pod]), cluster[pod]}; }
  bool is_expendable(const Pod& pod) const { return pod.cls->priority < options.expendable_priority_cutoff; }
};

}  // namespace stowage::nodepools
