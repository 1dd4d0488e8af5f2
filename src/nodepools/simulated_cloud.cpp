#include "nodepools/simulated_cloud.h"

#include <algorithm>

#include "base/check.h"
#include "model/provisioning_policy.h"

namespace stowage::nodepools {
namespace {

bool stocks_overlap(const SimulatedCloud::GroupKey& a, const SimulatedCloud::GroupKey& b) {
  const auto meet = [](Symbol x, Symbol y) { return x.empty() || y.empty() || x == y; };
  return meet(a.first, b.first) && meet(a.second, b.second);
}

}  // namespace

SimulatedCloud::GroupKey SimulatedCloud::key_of(NodeGroupRef group) const {
  return {cluster_[group.pool].meta.name, cluster_[group.pool].groups[group.index].zone};
}

ActionResult SimulatedCloud::resize(const action::Resize& resize) {
  const NodeGroupRef group = group_in_zone(cluster_, resize.pool, resize.zone);
  if (!group.pool) return ActionResult::kGone;
  if (resize.delta < 0) {
    withdraw(group, -resize.delta);
    return ActionResult::kDone;
  }
  if (resize.delta > below_maximum(cluster_[group.pool], group.index)) return ActionResult::kRefused;
  launch(group, resize.delta);
  return ActionResult::kDone;
}

ActionResult SimulatedCloud::check_deletion(NodeId node) const {
  if (cluster_.get(node) == nullptr) return ActionResult::kGone;
  const NodeGroupRef group = group_of_node(cluster_, cluster_[node]);
  return group.pool && above_minimum(cluster_[group.pool], group.index) > 0 ? ActionResult::kDone
                                                                            : ActionResult::kRefused;
}

void SimulatedCloud::launch(NodeGroupRef group, int count, std::optional<Duration> delay) {
  if (count <= 0) return;
  const Instant due = cluster_.now() + delay.value_or(cluster_[group.pool].spec.provision_time);
  std::multiset<Instant>& times = state_.launches[key_of(group)];
  for (int i = 0; i < count; ++i) times.insert(due);
  cluster_.update(group.pool, [&](NodePool& pool) { pool.groups[group.index].target_size += count; });
}

void SimulatedCloud::withdraw(NodeGroupRef group, int count) {
  const int failed = std::min(count, cluster_[group.pool].groups[group.index].failed);
  int withdrawn = failed;
  if (const auto entry = state_.launches.find(key_of(group)); entry != state_.launches.end()) {
    std::multiset<Instant>& times = entry->second;
    for (; withdrawn < count && !times.empty(); ++withdrawn)
      times.erase(withdraw_first_ == WithdrawFirst::kOldest ? times.begin() : std::prev(times.end()));
    if (times.empty()) state_.launches.erase(entry);
  }
  if (withdrawn == 0) return;
  cluster_.update(group.pool, [&](NodePool& pool) {
    NodeGroup& changed = pool.groups[group.index];
    changed.target_size -= withdrawn;
    changed.failed -= failed;
    if (changed.failed == 0) changed.failure.clear();
  });
  if (failed > 0 && above_minimum(cluster_[group.pool], group.index) < 0) state_.short_of_minimum.insert(key_of(group));
}

Instant SimulatedCloud::next_launch_due() const {
  Instant due = kNever;
  for (const auto& [key, times] : state_.launches) {
    STOWAGE_CHECK(!times.empty());
    due = std::min(due, *times.begin());
  }
  return due;
}

void SimulatedCloud::finish_due_launches() {
  for (auto entry = state_.launches.begin(); entry != state_.launches.end();) {
    std::multiset<Instant>& times = entry->second;
    while (!times.empty() && *times.begin() <= cluster_.now()) {
      times.erase(times.begin());
      finish_launch(entry->first);
    }
    entry = times.empty() ? state_.launches.erase(entry) : std::next(entry);
  }
}

void SimulatedCloud::finish_launch(const GroupKey& key) {
  const NodeGroupRef group = group_in_zone(cluster_, cluster_.find<NodePool>({}, key.first), key.second);
  if (!group.pool) return;
  const bool is_stopped = state_.stopped_zones.contains(key.second);
  if (!is_stopped && !is_out_of_stock(key))
    return register_node(cluster_[group.pool], cluster_[group.pool].groups[group.index]);
  cluster_.update(group.pool, [&](NodePool& pool) {
    ++pool.groups[group.index].failed;
    pool.groups[group.index].failure = is_stopped ? kZoneIsStopped : "the cloud is out of stock";
  });
}

void SimulatedCloud::drop_launches_of_removed_pools() {
  std::erase_if(state_.launches, [&](const auto& entry) { return !cluster_.find<NodePool>({}, entry.first.first); });
}

void SimulatedCloud::recount(std::map<GroupKey, int> unseen) {
  std::map<GroupKey, int> machines = std::move(unseen);
  for (const auto& [key, times] : state_.launches) machines[key] += static_cast<int>(times.size());
  cluster_.nodes().for_each([&](NodeId, const Node& node) {
    if (const NodeGroupRef group = group_of_node(cluster_, node); group.pool) ++machines[key_of(group)];
  });
  for (const PoolId id : cluster_.all<NodePool>().ids()) {
    for (size_t index = 0; index < cluster_[id].groups.size(); ++index) {
      const NodeGroup& group = cluster_[id].groups[index];
      const int target = machines[key_of({id, index})] + group.failed;
      if (target != group.target_size)
        cluster_.update(id, [&](NodePool& pool) { pool.groups[index].target_size = target; });
    }
  }
}

SimulatedCloud::GroupKey SimulatedCloud::karpenter_key(Symbol pool, Symbol capacity_type, Symbol zone) {
  return {Symbol(pool.str() + "-" + capacity_type.str()), zone};
}

void SimulatedCloud::restock(Symbol pool, Symbol zone, std::vector<GroupKey> karpenters) {
  const GroupKey restocked{pool, zone};
  std::vector<GroupKey> places = std::move(karpenters);
  cluster_.all<NodePool>().for_each([&](PoolId, const NodePool& row) {
    for (const NodeGroup& group : row.groups) places.emplace_back(row.meta.name, group.zone);
  });
  // A wider stock-out goes on everywhere else.
  std::set<GroupKey> still_out;
  for (const GroupKey& out : state_.stock_outs) {
    bool is_touched = stocks_overlap(out, restocked);
    std::set<GroupKey> rest;
    for (const GroupKey& key : places) {
      if (!covers(out, key)) continue;
      is_touched = is_touched || covers(restocked, key);
      if (!covers(restocked, key)) rest.insert(key);
    }
    // One that is left whole also holds for pools that are yet to be made.
    still_out.merge(is_touched ? std::move(rest) : std::set{out});
  }
  state_.stock_outs = std::move(still_out);
  relaunch_failed(restocked);
}

void SimulatedCloud::start_zone(Symbol zone) {
  if (state_.stopped_zones.erase(zone) > 0) relaunch_failed({{}, zone});
}

void SimulatedCloud::relaunch_failed(const GroupKey& within) {
  for (const PoolId id : cluster_.all<NodePool>().ids()) {
    for (NodeGroupRef group{id}; group.index < cluster_[id].groups.size(); ++group.index) {
      if (!covers(within, key_of(group))) continue;
      const int failed = cluster_[id].groups[group.index].failed;
      withdraw(group, failed);
      const bool is_short = state_.short_of_minimum.erase(key_of(group)) > 0;
      launch(group, std::max(failed, is_short ? missing_of_minimum(cluster_[id], group.index) : 0));
    }
  }
}

bool SimulatedCloud::covers(const GroupKey& wide, const GroupKey& narrow) const {
  if (!wide.second.empty() && wide.second != narrow.second) return false;
  const NodePool* pool = cluster_.get<NodePool>({}, narrow.first);
  if (wide.first.empty() || wide.first == narrow.first) return true;
  if (pool != nullptr) return matches_name(*pool, wide.first);
  return names_karpenter_nodes(narrow.first, wide.first, kCapacitySpot) ||
         names_karpenter_nodes(narrow.first, wide.first, kCapacityOnDemand);
}

bool SimulatedCloud::is_out_of_stock(const GroupKey& key) const {
  return std::any_of(state_.stock_outs.begin(), state_.stock_outs.end(),
                     [&](const GroupKey& out) { return covers(out, key); });
}

}  // namespace stowage::nodepools
