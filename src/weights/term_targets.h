#pragma once

#include <string>
#include <vector>

#include "weights/group_health.h"

namespace stowage::weights {

// One place to look for a pod: existing nodes, or new ones from the restriction's pools.
struct PlacementAttempt {
  int term = 0;
  const NodeRestriction* restriction = nullptr;
  bool waits = false;
};

// The node restrictions of one policy, as the pools stand now.
class TermTargets {
 public:
  TermTargets(const WeightsContext& context, const WeightPolicy& policy);

  const NodeRestriction* anywhere() const;
  PlacementAttempt existing_in(int term) const { return {term, whole_[term]}; }
  // Looks only in pools that are at their minimum size.
  PlacementAttempt paid_for_in(int term) const { return {term, paid_[term]}; }
  // Leaves out the groups that have recently failed or are too slow.
  PlacementAttempt new_nodes_in(int term) const { return {term, awaited_[term], true}; }
  // An order tries the heaviest term's nodes, the lighter terms' paid nodes, new nodes in the heaviest term, and then
  // each lighter term's nodes and new nodes.
  std::vector<PlacementAttempt> order_attempts() const;
  // Admits the nodes where a pod adds nothing to the bill: its own term's, and lighter terms' at their minimum.
  const NodeRestriction* no_heavier_than(int term) const;

  // Returns the groups whose new nodes belong to a term.
  std::vector<const nodepools::NodeGroupState*> groups_of(int term) const;
  // Says why no pool can add to a term: "spot: max node group size reached". It is empty if some pool can.
  std::string why_term_cannot_grow(int term) const;

 private:
  const NodeRestriction* restriction(int first, int last, std::vector<NodeRestriction::Group> closed = {},
                                     int closed_from = 0) const;

  const WeightsContext& context_;
  const WeightPolicy& policy_;
  std::vector<NodeRestriction::Group> unpaid_;
  std::vector<const NodeRestriction*> whole_;
  std::vector<const NodeRestriction*> paid_;
  std::vector<const NodeRestriction*> awaited_;
};

}  // namespace stowage::weights
