#pragma once

#include <absl/container/node_hash_map.h>

#include <optional>
#include <vector>

#include "autoscaler/cluster_totals.h"
#include "autoscaler/node_template.h"
#include "autoscaler/weights/standing.h"

namespace stowage {

// What the routes have to offer, pod by pod. It is a what-if: each pod that it seats takes its room until it ends.
class Prospects {
 public:
  enum class Room : uint8_t {
    kNow,
    kProven,      // now, on a node that takes returns
    kPaidFor,     // now, on a node that stays anyway
    kComing,      // on a node that has been asked for
    kBeingFreed,  // by a terminating pod
  };

  Prospects(const ScalingContext& context, const NodeGroups& groups);

  // Seats a pod that is on no node. No id if there is no such room.
  NodeId seat(PodId pod, const Route* route, Room room);
  // Takes a pod off its node, and puts it back.
  NodeId lift(PodId pod);
  void put(PodId pod, NodeId node);

  // The first group on the route that could be asked now for a node that takes the pod. Null for none.
  const GroupState* group_to_grow(PodId pod, const Route* route);
  // Also of a node that is only on its way. Null for a node of no pool.
  const GroupState* group_of(NodeId node) const;
  Standing& standing() { return standing_; }

 private:
  struct Search {
    std::vector<NodeId> nodes;
    size_t next = 0;  // the nodes before it have refused the pod in hand
  };

  void take_in_hand(PodId id);
  void note_change();
  std::vector<NodeId> nodes_with(const Route& route, Room room);
  bool fits_once_freed(NodeId node);
  const NodeTemplate& template_of(const GroupState& state);

  const ScalingContext& context_;
  Cluster& cluster_;
  const NodeGroups& groups_;
  ClusterTotals totals_;
  WhatIf what_if_;
  Standing standing_;
  std::vector<std::optional<NodeTemplate>> templates_;  // by group
  std::vector<NodeId> real_nodes_;
  std::vector<std::pair<NodeId, const GroupState*>> coming_nodes_;

  // These hold for the pod in hand and those like it.
  Pod in_hand_;
  std::optional<FitCheck> check_;
  absl::node_hash_map<std::pair<const Route*, Room>, Search> searches_;
  absl::flat_hash_map<const Route*, const GroupState*> growable_;
};

}  // namespace stowage
