#pragma once

#include <algorithm>

#include "clusterautoscaler/provisioning/launch_options.h"

namespace stowage::clusterautoscaler {

struct ProvisioningPlan {
  struct Launch {
    const Offering* offer = nullptr;
    std::string title;          // of the rule
    std::vector<Symbol> zones;  // for the pool, if it is new
    int nodes = 0;
    std::vector<PodId> pods;

    Symbol pool() const { return offer->pool.meta.name; }
    Symbol zone() const { return offer->pool.groups.front().zone; }
  };
  struct Refusal {
    nodepools::EquivalentPods pods;
    std::vector<ProvisioningObstacle> obstacles;
  };

  std::vector<Launch> launches;
  std::vector<Refusal> refusals;  // pods that are in neither list wait for the next scan
};

// The nodes that the rules would launch for pods that found no room in the outlook. It changes nothing.
ProvisioningPlan plan_provisioning(const nodepools::ProjectedSnapshot& snapshot, OfferingCache& book,
                                   std::span<const nodepools::EquivalentPods> sets);

inline bool has_hard_spread(const PodSpec& pod) { return std::ranges::any_of(pod.spread, &SpreadConstraint::hard); }

// Karpenter spreads pods over every domain that it could launch a node in, and the scheduler only over those that have
// one. This adds a node without room, which makes its domains count. Use it inside a WhatIf.
NodeId add_domain_marker(Cluster& cluster, Node like);
// Whether a new node like this is in some domain of each of the pod's hard spreads.
bool has_spread_keys(const PodSpec& pod, const Node& node);

}  // namespace stowage::clusterautoscaler
