#pragma once

#include <optional>
#include <string>
#include <vector>

#include "autoscaler/options.h"
#include "cloud/providers.h"
#include "kube/leader_election.h"
#include "live/limited_port.h"
#include "model/node_pool.h"
#include "model/pool_source.h"
#include "model/scheduler_profile.h"

namespace stowage::live {

struct RunOptions {
  std::vector<Symbol> scheduler_names;  // empty: `stowage`
  bool steer = false;
  bool dry_run = false;
  ProviderOptions provider;
  bool leader_elect = true;
  kube::ElectionOptions election;
  bool allows_other_autoscaler = false;
  DisruptionLimits limits;
  kube::RateLimit rate_limit{.qps = 50, .burst = 100};  // kube-scheduler's defaults
  std::string monitor_address;                          // empty: nothing is served
  std::string placeholder_image = "registry.k8s.io/pause:3.10";

  uint64_t seed = 1;
  AutoscalerOptions autoscaler;
  // From the files.
  std::vector<NodePool> pools;
  std::vector<PoolSource> pool_sources;
  SchedulerProfiles profiles = SchedulerProfiles();
};

}  // namespace stowage::live
