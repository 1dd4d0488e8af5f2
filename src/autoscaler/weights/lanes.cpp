#include "autoscaler/weights/lanes.h"

#include <absl/strings/str_join.h>

#include "autoscaler/removal_rules.h"
#include "autoscaler/scale_up.h"
#include "autoscaler/weights/trust.h"
#include "base/format.h"

namespace stowage {
namespace {

Route::Group route_group(const NodePool& pool, size_t group) {
  return {pool.meta.name, pool.groups.size() == 1 ? Symbol{} : pool.groups[group].zone};
}

std::vector<Route::Group> groups_above_minimum(const Cluster& cluster) {
  std::vector<Route::Group> found;
  cluster.all<NodePool>().for_each([&](PoolId, const NodePool& pool) {
    for (size_t group = 0; group < pool.groups.size(); ++group) {
      if (!is_at_minimum(pool, group)) found.push_back(route_group(pool, group));
    }
  });
  return found;
}

}  // namespace

Lanes::Lanes(const ScalingContext& context, const NodeGroups& groups, const WeightPolicy& policy)
    : context_(context), groups_(groups), policy_(policy) {
  if (context.options.resizes_pools) unpaid_ = groups_above_minimum(context.cluster);
  std::vector<Route::Group> unreliable;
  for (const GroupState& state : groups.all()) {
    if (is_in_doubt(groups, state) || stalls_at(groups, state, policy) <= context.cluster.now()) {
      unreliable.push_back(route_group(groups.pool(state), state.index));
    }
  }
  for (int lane = 0; lane <= policy.last_lane(); ++lane) {
    whole_.push_back(route(lane, lane));
    paid_.push_back(route(lane, lane, unpaid_));
    awaited_.push_back(route(lane, lane, unreliable));
  }
}

const Route* Lanes::route(int first, int last, std::vector<Route::Group> closed, int closed_from) const {
  return context_.cluster.pod_index().intern(Route{&policy_, first, last, std::move(closed), closed_from});
}

const Route* Lanes::anywhere() const { return route(0, policy_.last_lane()); }

const Route* Lanes::no_heavier_than(int lane) const { return route(lane, policy_.last_lane() - 1, unpaid_, lane + 1); }

std::vector<LaneStep> Lanes::order_steps() const {
  std::vector<LaneStep> steps{room_in(0)};
  for (int lane = 1; lane < policy_.last_lane(); ++lane) steps.push_back(paid_room_in(lane));
  steps.push_back(new_room_in(0));
  for (int lane = 1; lane <= policy_.last_lane(); ++lane) steps.insert(steps.end(), {room_in(lane), new_room_in(lane)});
  return steps;
}

std::vector<const GroupState*> Lanes::groups_of(int lane) const {
  std::vector<const GroupState*> found;
  for (const GroupState& state : groups_.all()) {
    if (policy_.lane_of(groups_.group(state).sample) == lane) found.push_back(&state);
  }
  return found;
}

std::string Lanes::why_shut(int lane) const {
  if (!context_.options.resizes_pools) return "autoscaling is off";
  const ClusterTotals totals(context_.cluster, groups_, context_.options);
  std::vector<std::string> reasons;
  for (const GroupState* state : groups_of(lane)) {
    const NodeGroup& group = groups_.group(*state);
    std::string why = why_group_cannot_grow(context_.options, groups_, totals, *state);
    if (is_in_doubt(groups_, *state)) {
      why = "its last request for nodes failed";
    } else if (!awaited_[lane]->admits(group.sample)) {
      why = "its new nodes are overdue";
    } else if (why.empty()) {
      return {};
    }
    reasons.push_back(fmt::format("{}: {}", group.name, why));
  }
  if (!reasons.empty()) return absl::StrJoin(reasons, "; ");
  const auto matches_lane = [&](const GroupState& state) {
    const ObjectMeta& node = groups_.group(state).sample.meta;
    const auto takes_node = [&](const NodeSelectorTerm& term) { return term.matches(node.name, node.labels); };
    return lane < policy_.last_lane() && std::ranges::any_of(policy_.lanes[lane].terms, takes_node);
  };
  return std::ranges::any_of(groups_.all(), matches_lane) ? "its nodes all belong to a heavier term"
                                                          : "no pool makes such nodes";
}

const Route* route_after_drain(Cluster& cluster, const WeightPolicy& policy, int lane) {
  if (lane == policy.last_lane()) return nullptr;
  if (policy.mode == WeightMode::kRatio) return cluster.pod_index().intern(Route{&policy, lane, lane});
  return cluster.pod_index().intern(Route{&policy, 0, policy.last_lane() - 1, groups_above_minimum(cluster), lane + 1});
}

void displace(Cluster& cluster, PodId id) {
  const Pod& pod = cluster[id];
  if (pod.is_weighted() && pod.node) {
    const Route* route = route_after_drain(cluster, *pod.cls->weights, pod.cls->weights->lane_of(cluster[pod.node]));
    cluster.update(id, [&](Pod& row) { row.route = route; });
  }
  cluster.place(id, {});
}

}  // namespace stowage
