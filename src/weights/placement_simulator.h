#pragma once

#include <absl/container/node_hash_map.h>

#include <optional>
#include <vector>

#include "nodepools/node_template.h"
#include "nodepools/resource_limiter.h"
#include "weights/min_size_nodes.h"

namespace stowage::weights {

// What the node restrictions have to offer, pod by pod. It is a what-if: each pod that it seats takes its room until it
// ends.
class PlacementSimulator {
 public:
  enum class Room : uint8_t {
    kNow,
    kProven,      // now, on a node that takes returns
    kPaidFor,     // now, on a node that stays anyway
    kComing,      // on a node that has been asked for
    kBeingFreed,  // by a terminating pod
  };

  PlacementSimulator(const WeightsContext& context);

  // Seats a pod that is on no node. No id if there is no such room.
  NodeId place(PodId pod, const NodeRestriction* restriction, Room room);
  // Takes a pod off its node, and puts it back.
  NodeId unplace(PodId pod);
  void put(PodId pod, NodeId node);

  // The first group on the node restriction that could be asked now for a node that takes the pod. Null for none.
  const nodepools::NodeGroupState* group_to_grow(PodId pod, const NodeRestriction* restriction);
  // Also of a node that is only on its way. Null for a node of no pool.
  const nodepools::NodeGroupState* group_of(NodeId node) const;
  MinSizeNodes& min_size_nodes() { return min_size_nodes_; }

 private:
  struct Search {
    std::vector<NodeId> nodes;
    size_t next = 0;  // the nodes before it have refused the pod in hand
  };

  void set_current_pod(PodId id);
  void note_change();
  std::vector<NodeId> nodes_with(const NodeRestriction& restriction, Room room);
  bool fits_once_freed(NodeId node);
  const nodepools::NodeTemplate& template_of(const nodepools::NodeGroupState& state);

  const WeightsContext& context_;
  Cluster& cluster_;
  nodepools::ResourceLimiter totals_;
  WhatIf what_if_;
  MinSizeNodes min_size_nodes_;
  std::vector<std::optional<nodepools::NodeTemplate>> templates_;  // by group
  std::vector<NodeId> real_nodes_;
  std::vector<std::pair<NodeId, const nodepools::NodeGroupState*>> coming_nodes_;

  // These hold for the pod in hand and those like it.
  Pod in_hand_;
  std::optional<scheduler::FilterPlugins> check_;
  absl::node_hash_map<std::pair<const NodeRestriction*, Room>, Search> searches_;
  absl::flat_hash_map<const NodeRestriction*, const nodepools::NodeGroupState*> growable_;
};

}  // namespace stowage::weights
