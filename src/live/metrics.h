#pragma once

#include <string>

#include "kubeclient/api.h"
#include "model/scheduler_profile.h"
#include "state/cluster.h"

namespace stowage::live {

struct ProcessState {
  bool leads = false;
  bool is_current = false;
  int64_t dropped_events = 0;
};

// In Prometheus' text format.
std::string metrics_text(const Cluster& cluster, const SchedulerProfiles& profiles, const kubeclient::Api& api,
                         const ProcessState& state);

}  // namespace stowage::live
