#pragma once

#include "autoscaler/options.h"
#include "cluster/cluster.h"
#include "model/scheduler_profile.h"
#include "scheduler/fit_check.h"

namespace stowage {

// What every part of the autoscaler works with.
struct ScalingContext {
  Cluster& cluster;
  const SchedulerProfiles& profiles;
  const AutoscalerOptions& options;

  const SchedulerProfile& profile_of(const Pod& pod) const { return profiles.of(pod.spec().scheduler_name); }
  FitCheck fit_check(PodId pod) const { return {cluster, profile_of(cluster[pod]), cluster[pod]}; }
  bool is_expendable(const Pod& pod) const { return pod.cls->priority < options.expendable_priority_cutoff; }
};

}  // namespace stowage
