#pragma once

#include <string>
#include <vector>

#include "weights/group_health.h"

namespace stowage::weights {

// One place to look for a pod: existing room, or what the node restriction's pools can add.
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
  PlacementAttempt room_in(int term) const { return {term, whole_[term]}; }
  // Only in pools that are at their minimum size.
  PlacementAttempt paid_room_in(int term) const { return {term, paid_[term]}; }
  // Leaves out the groups that are in doubt or too slow.
  PlacementAttempt new_room_in(int term) const { return {term, awaited_[term], true}; }
  // The contract's five steps for `order`.
  std::vector<PlacementAttempt> order_steps() const;
  // From this term on, where a pod adds nothing to the bill by staying: its own term, and lighter ones at their
  // minimum.
  const NodeRestriction* no_heavier_than(int term) const;

  // The groups whose new nodes belong to a term.
  std::vector<const nodepools::NodeGroupState*> groups_of(int term) const;
  // Why no pool is adding to a term: "pool spot is at its maximum size". Empty if some pool could.
  std::string why_shut(int term) const;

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
