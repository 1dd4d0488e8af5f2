#pragma once

#include <absl/container/flat_hash_set.h>

#include <vector>

#include "nodepools/node_autoscaler.h"
#include "weights/group_health.h"

namespace stowage::weights {

// Tells the nodes that are paid for whatever runs on them from those that an order tries to free.
// A pool's minimum is made up of the nodes that are hardest to free: first those with other pods, then the fullest,
// then the oldest. Each pool is ranked when it is first asked about.
class MinSizeNodes {
 public:
  MinSizeNodes(const WeightsContext& context) : context_(context) {}

  bool is_paid_for(NodeId node);
  // Returns whether every pod that a drain would move has an order.
  bool has_only_ordered_pods(NodeId node) const;
  // Returns the node's utilization, from 0 to 100.
  int fullness(NodeId node) const;
  // Tier zero has the heaviest term's paid nodes; then come the lighter terms' paid nodes, then the others term by
  // term. An order gives up its pods from the highest tier down.
  int tier_of(const WeightPolicy& policy, int term, NodeId node);

 private:
  void rank_pool(PoolId id);

  const WeightsContext& context_;
  std::vector<PoolId> ranked_;
  absl::flat_hash_set<NodeId> minimum_;
};

// Lists the nodes above their pools' minimums that have nothing but pods with an order, emptiest first.
// Scale-down takes them as candidates however busy they are.
nodepools::ExtraScaleDownCandidates nodes_that_orders_would_free(const WeightsContext& context);

}  // namespace stowage::weights
