#pragma once

#include <absl/container/node_hash_map.h>

#include <optional>
#include <vector>

#include "nodepools/fit_index.h"
#include "nodepools/node_template.h"
#include "nodepools/resource_limiter.h"
#include "weights/min_size_nodes.h"

namespace stowage::weights {

// Tries weighted pods on the nodes of a term. Placements are made in a WhatIf, and are undone when it is destroyed.
class PlacementSimulator {
 public:
  enum class Capacity : uint8_t {
    kNow,
    kProven,      // now, on a node that takes returns
    kPaidFor,     // now, on a node that stays anyway
    kUpcoming,    // on a node that has been asked for
    kBeingFreed,  // by a terminating pod
  };

  PlacementSimulator(const WeightsContext& context);

  // Places a pod that is on no node. It returns no id if there is no such capacity.
  NodeId place(PodId pod, const NodeRestriction* restriction, Capacity capacity);
  // Takes a pod off its node, and puts it back.
  NodeId unplace(PodId pod);
  void put(PodId pod, NodeId node);

  // Returns the topology domains of a pod's node that its filters count. Equivalent pods with the same ones have the
  // same choice of other nodes. It returns nothing if the node no longer suits the pod, and so may not be counted.
  std::optional<std::vector<int32_t>> counted_domains(PodId pod);

  // Returns the first group within the restriction that could add a node for the pod now, or null.
  const nodepools::NodeGroupState* group_to_grow(PodId pod, const NodeRestriction* restriction);
  // Returns whether the launcher would add a node of the term for the pod, or has one on its way.
  bool can_launch_for(PodId pod, int term);
  // Knows the upcoming nodes too. It returns null for a node of no pool.
  const nodepools::NodeGroupState* group_of(NodeId node) const;

 private:
  using Search = std::pair<const NodeRestriction*, Capacity>;

  void set_current_pod(PodId id);
  void restart_searches();
  const BitSet* nodes_with(const NodeRestriction& restriction, Capacity capacity);
  bool fits_once_freed(NodeId node);
  const nodepools::NodeTemplate& template_of(const nodepools::NodeGroupState& state);

  const WeightsContext& context_;
  Cluster& cluster_;
  nodepools::ResourceLimiter totals_;
  WhatIf what_if_;
  MinSizeNodes min_size_nodes_;
  std::vector<std::optional<nodepools::NodeTemplate>> templates_;  // by group
  nodepools::FitIndex& nodes_;
  const BitSet real_nodes_;
  nodepools::FitIndex upcoming_nodes_;
  absl::flat_hash_map<NodeId, const nodepools::NodeGroupState*> upcoming_groups_;
  absl::node_hash_map<Search, BitSet> nodes_by_capacity_;

  // These are valid for the current pod and its equivalents.
  Pod current_pod_;
  std::optional<scheduler::FilterPlugins> check_;
  absl::flat_hash_map<Search, size_t> next_positions_;  // the nodes before these have rejected it
  absl::flat_hash_map<const NodeRestriction*, const nodepools::NodeGroupState*> growable_;
  absl::flat_hash_map<int, bool> launchable_;  // by term
};

}  // namespace stowage::weights
