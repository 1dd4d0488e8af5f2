#pragma once

#include <vector>

#include "cluster/cluster.h"
#include "workloads/control_plane.h"

namespace stowage {

// What has not come about at the end of a run.
struct Leftovers {
  // The pods that are Pending and not simply starting, in groups that wait for the same reason. Largest first.
  std::vector<std::vector<PodId>> pending;
  std::vector<Blockage> blockages;

  int pending_pods() const;
  // How many workloads cannot create their pods.
  int refused_workloads() const;
};

Leftovers find_leftovers(const Cluster& cluster, const ControlPlane& control_plane);

}  // namespace stowage
