#pragma once

#include <vector>

#include "controllers/controller_manager.h"
#include "state/cluster.h"

namespace stowage::sim {

// The pods and the work that still wait at the end of a run.
struct Unfinished {
  // The pods that are Pending and not simply starting, in groups that wait for the same reason. Largest first.
  std::vector<std::vector<PodId>> pending;
  std::vector<controllers::BlockedWork> blocked_work;

  int pending_pods() const;
  // The number of workloads that cannot create their pods.
  int refused_workloads() const;
};

Unfinished find_unfinished(const Cluster& cluster, const controllers::ControllerManager& controller_manager);

}  // namespace stowage::sim
