#pragma once

#include <optional>

#include "nodepools/cluster_state_registry.h"
#include "nodepools/node_template.h"
#include "nodepools/packing_simulator.h"

namespace stowage::nodepools {

// The cluster as it will be once what is under way has happened. For as long as it lives, expendable pods are off
// their nodes, leaving nodes are gone and their pods moved, upcoming nodes are there, and waiting pods have taken what
// room they can find.
class ProjectedSnapshot {
 public:
  ProjectedSnapshot(const ScalingContext& context, const ClusterStateRegistry& groups, std::span<const PodId> waiting,
                    std::span<const NodeId> leaving = {});

  const ScalingContext& context() const { return context_; }
  const ClusterStateRegistry& groups() const { return groups_; }
  // The waiting pods that found no room.
  const std::vector<EquivalentPods>& still_unschedulable() const { return still_unschedulable_; }
  // The nodes that really exist and can take pods.
  std::vector<NodeId> destinations() const;
  const NodeTemplate& template_of(const NodeGroupState& state);

 private:
  void evict_expendable_pods();
  std::vector<PodId> take_away(std::span<const NodeId> leaving);

  const ScalingContext& context_;
  const ClusterStateRegistry& groups_;
  WhatIf what_if_;
  std::vector<std::optional<NodeTemplate>> templates_;    // by group
  std::optional<std::vector<NodeId>> real_destinations_;  // set once upcoming nodes stand among them
  std::vector<EquivalentPods> still_unschedulable_;
};

// Puts each pod where preemption is making room for it. Use it inside a WhatIf.
void place_nominated_pods(const ScalingContext& context);
// Whether the autoscaler looks for a place for this pod.
bool waits_for_room(const ScalingContext& context, const Pod& pod);
// All such pods, by a walk over the cluster.
std::vector<PodId> pods_waiting_for_room(const ScalingContext& context);

}  // namespace stowage::nodepools
