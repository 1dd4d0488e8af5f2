#pragma once

#include <string>

#include "cluster/cluster.h"
#include "kube/api.h"
#include "model/scheduler_profile.h"

namespace stowage::live {

struct ProcessState {
  bool leads = false;
  bool is_current = false;
  int64_t dropped_events = 0;
};

// In Prometheus' text format.
std::string metrics_text(const Cluster& cluster, const SchedulerProfiles& profiles, const kube::Api& api,
                         const ProcessState& state);

}  // namespace stowage::live
