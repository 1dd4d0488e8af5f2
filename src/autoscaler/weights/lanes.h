#pragma once

#include <string>
#include <vector>

#include "autoscaler/context.h"
#include "autoscaler/node_groups.h"

namespace stowage {

// One place to look for a pod: existing room, or what the route's pools can add.
struct LaneStep {
  int lane = 0;
  const Route* route = nullptr;
  bool waits = false;
};

// The routes of one policy, as the pools stand now.
class Lanes {
 public:
  Lanes(const ScalingContext& context, const NodeGroups& groups, const WeightPolicy& policy);

  const Route* anywhere() const;
  LaneStep room_in(int lane) const { return {lane, whole_[lane]}; }
  // Only in pools that are at their minimum size.
  LaneStep paid_room_in(int lane) const { return {lane, paid_[lane]}; }
  // Leaves out the groups that are in doubt or too slow.
  LaneStep new_room_in(int lane) const { return {lane, awaited_[lane], true}; }
  // The contract's five steps for `order`.
  std::vector<LaneStep> order_steps() const;
  // From this lane on, where a pod adds nothing to the bill by staying: its own lane, and lighter ones at their
  // minimum.
  const Route* no_heavier_than(int lane) const;

  // The groups whose new nodes belong to a lane.
  std::vector<const GroupState*> groups_of(int lane) const;
  // Why no pool is adding to a lane: "pool spot is at its maximum size". Empty if some pool could.
  std::string why_shut(int lane) const;

 private:
  const Route* route(int first, int last, std::vector<Route::Group> closed = {}, int closed_from = 0) const;

  const ScalingContext& context_;
  const NodeGroups& groups_;
  const WeightPolicy& policy_;
  std::vector<Route::Group> unpaid_;
  std::vector<const Route*> whole_;
  std::vector<const Route*> paid_;
  std::vector<const Route*> awaited_;
};

// Where a pod that scale-down takes from a lane may go without upsetting its ratio or order. Null for anywhere.
const Route* route_after_drain(Cluster& cluster, const WeightPolicy& policy, int lane);
// Takes a pod off its node, and gives a weighted one that route. Use it inside a WhatIf.
void displace(Cluster& cluster, PodId id);

}  // namespace stowage
