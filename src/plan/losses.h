#pragma once

#include <map>
#include <vector>

#include "plan/census.h"
#include "sim/simulation.h"

// What becomes of a settled cluster's pods when it loses some of its nodes.
namespace stowage::plan {

struct Aftermath {
  // A pod that found no room, though an empty node would take it. No id if the cluster holds.
  PodId homeless;
  // By family, the most pods that one loss leaves where no further node would help them.
  std::map<Family, int> stranded;
  int64_t work = 0;  // as Trial counts it
};

// Each tries every such loss as a what-if, without new nodes, up to the first that does not hold.
Aftermath lose_each_node(World& world, const Site& site);
Aftermath lose_each_zone(World& world, const Site& site);

// Stops these nodes as a Scenario would, in a world that cannot grow. `zone` is empty unless they are all of one.
Aftermath play_loss(Simulation& simulation, const Site& site, const std::vector<NodeId>& nodes, Symbol zone);

std::vector<NodeId> nodes_in(const Cluster& cluster, Symbol zone);

// Reclaims every spot node for good, and lets the autoscaler answer. The cluster stays as that leaves it.
Aftermath lose_spot(Simulation& simulation, const Site& site);

}  // namespace stowage::plan
