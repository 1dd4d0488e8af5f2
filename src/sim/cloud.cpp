#include "sim/cloud.h"

#include <algorithm>

#include "base/format.h"
#include "nodepools/drainability.h"
#include "nodepools/group_limits.h"
#include "nodepools/pools.h"
#include "sim/lookup.h"

namespace stowage::sim {
namespace {

void register_machine(Cluster& cluster, const NodePool& pool, const NodeGroup& group, Random& random) {
  const NodeId node = cluster.put(nodepools::make_node(cluster, pool, group, random));
  if (!group.csi_drivers.empty()) cluster.put(CsiNode{{.name = cluster[node].meta.name}, group.csi_drivers});
  for (Pod& pod : nodepools::make_static_pods(cluster, group, cluster[node].meta.name)) cluster.add(std::move(pod));
}

// Returns those pods. The node's own are not among them: they would only be made again, and go with the machine.
std::vector<PodId> mark_as_evicted(Cluster& cluster, NodeId node) {
  std::vector<PodId> pods = cluster.node_info(node).pods;
  std::erase_if(pods, [&](PodId id) {
    return !cluster[id].is_bound() || !cluster[id].is_active() || belongs_to_node(cluster, cluster[id]);
  });
  for (const PodId id : pods) cluster.update(id, [](Pod& pod) { pod.evicted = true; });
  return pods;
}

bool stocks_overlap(const Cloud::Place& a, const Cloud::Place& b) {
  const auto meet = [](Symbol x, Symbol y) { return x.empty() || y.empty() || x == y; };
  return meet(a.first, b.first) && meet(a.second, b.second);
}

}  // namespace

void add_initial_nodes(Cluster& cluster, uint64_t seed) {
  Random random(seed, "initial nodes");
  for (const PoolId id : cluster.all<NodePool>().ids()) {
    NodePool starting = cluster[id];
    // A pool with a uid has had its start.
    if (!starting.meta.uid.empty()) starting.spec.total_initial_nodes.reset();
    const std::vector<int> missing = nodepools::missing_initial_nodes(starting);
    for (size_t group = 0; group < missing.size(); ++group) {
      for (int i = 0; i < missing[group]; ++i)
        register_machine(cluster, cluster[id], cluster[id].groups[group], random);
      cluster.update(id, [&](NodePool& pool) { pool.groups[group].target_size += missing[group]; });
    }
  }
}

Cloud::Cloud(Cluster& cluster, controllers::ControllerManager& controller_manager, uint64_t seed)
    : cluster_(cluster),
      controller_manager_(controller_manager),
      random_(seed, "cloud"),
      interruptions_(cluster, seed) {}

Requeue Cloud::requeue() const {
  Instant due = reclaims_.next_due();
  for (const auto& [place, times] : books_.launches) due = std::min(due, *times.begin());
  return {.work = due, .periodic = interruptions_.next_due()};
}

void Cloud::reconcile() {
  for (const NodeId node : interruptions_.take_due()) reclaim(node);
  for (const NodeId node : reclaims_.take_due(cluster_.now())) {
    if (cluster_.get(node) == nullptr) continue;
    const nodepools::GroupPlace group = nodepools::group_of_node(cluster_, cluster_[node]);
    remove_machine(node);
    // An instance group refills itself. Karpenter has none, and launches only what the pods need.
    if (group.pool && !cluster_[group.pool].spec.labels.has(kKarpenterPoolLabel)) launch(group.pool, group.index, 1);
  }
  for (auto entry = books_.launches.begin(); entry != books_.launches.end();) {
    std::multiset<Instant>& times = entry->second;
    while (!times.empty() && *times.begin() <= cluster_.now()) {
      times.erase(times.begin());
      finish_launch(entry->first);
    }
    entry = times.empty() ? books_.launches.erase(entry) : std::next(entry);
  }
}

ActionResult Cloud::resize(const action::Resize& resize) {
  const nodepools::GroupPlace group = nodepools::group_in_zone(cluster_, resize.pool, resize.zone);
  if (!group.pool) return ActionResult::kGone;
  if (resize.delta < 0) {
    withdraw(group.pool, group.index, -resize.delta);
    return ActionResult::kDone;
  }
  if (resize.delta > nodepools::below_maximum(cluster_[group.pool], group.index)) return refuse();
  launch(group.pool, group.index, resize.delta);
  return ActionResult::kDone;
}

ActionResult Cloud::delete_node(NodeId node) {
  if (cluster_.get(node) == nullptr) return ActionResult::kGone;
  const nodepools::GroupPlace group = nodepools::group_of_node(cluster_, cluster_[node]);
  if (!group.pool || nodepools::above_minimum(cluster_[group.pool], group.index) <= 0) return refuse();
  remove_machine(node);
  return ActionResult::kDone;
}

ActionResult Cloud::provision(const NodePool& pool) {
  Diagnostics unheard;
  return nodepools::apply_pool(cluster_, pool, {}, unheard) ? ActionResult::kDone : refuse();
}

ActionResult Cloud::remove_empty(PoolId pool) {
  if (cluster_.get(pool) == nullptr) return ActionResult::kGone;
  if (nodepools::total_target(cluster_[pool]) > 0) return ActionResult::kRefused;
  cluster_.remove(pool);
  return ActionResult::kDone;
}

ActionResult Cloud::refuse() {
  ++refusals_;
  return ActionResult::kRefused;
}

void Cloud::destroy(NodeId node) {
  const nodepools::GroupPlace group = nodepools::group_of_node(cluster_, cluster_[node]);
  remove_machine(node);
  if (group.pool && nodepools::missing_of_minimum(cluster_[group.pool], group.index) > 0)
    launch(group.pool, group.index, 1);
}

void Cloud::destroy(PoolId pool) {
  for (const NodeId node : cluster_.nodes().ids()) {
    if (cluster_.pool_of(cluster_[node]) == pool) remove_machine(node);
  }
  std::erase_if(books_.launches, [&](const auto& entry) { return entry.first.first == cluster_[pool].meta.name; });
  cluster_.remove(pool);
}

void Cloud::reclaim(NodeId node) {
  if (cluster_[node].has_taint(kTaintReclaimed)) return;
  cluster_.update(node, [&](Node& row) {
    row.set_taint({.key = kTaintReclaimed, .added = cluster_.now()});
    row.unschedulable = true;
  });
  cluster_.record({.about = ref_to(cluster_[node]),
                   .reason = Symbol("Reclaimed"),
                   .message = fmt::format("The cloud takes this machine back in {}", format_duration(kReclaimNotice)),
                   .component = Symbol("cloud"),
                   .warning = true});
  for (const PodId pod : mark_as_evicted(cluster_, node)) {
    controller_manager_.delete_pod(pod, std::min(cluster_[pod].spec().termination_grace, kReclaimNotice));
  }
  reclaims_.add(cluster_.now() + kReclaimNotice, node);
}

void Cloud::stock_out(Symbol pool, Symbol zone) { books_.stock_outs.emplace(pool, zone); }

void Cloud::restock(Symbol pool, Symbol zone) {
  const Place restocked{pool, zone};
  // A wider stock-out goes on everywhere else.
  std::set<Place> still_out;
  for (const Place& out : books_.stock_outs) {
    bool is_touched = stocks_overlap(out, restocked);
    std::set<Place> rest;
    cluster_.all<NodePool>().for_each([&](PoolId, const NodePool& row) {
      for (const NodeGroup& group : row.groups) {
        const Place place{row.meta.name, group.zone};
        if (!covers(out, place)) continue;
        is_touched = is_touched || covers(restocked, place);
        if (!covers(restocked, place)) rest.insert(place);
      }
    });
    // One that is left whole also holds for pools that are yet to be made.
    still_out.merge(is_touched ? std::move(rest) : std::set{out});
  }
  books_.stock_outs = std::move(still_out);
  relaunch_failed(restocked);
}

void Cloud::start_zone(Symbol zone) {
  if (books_.stopped_zones.erase(zone) > 0) relaunch_failed({{}, zone});
}

void Cloud::relaunch_failed(const Place& within) {
  for (const PoolId id : cluster_.all<NodePool>().ids()) {
    for (size_t group = 0; group < cluster_[id].groups.size(); ++group) {
      const Place place{cluster_[id].meta.name, cluster_[id].groups[group].zone};
      if (!covers(within, place)) continue;
      const int failed = cluster_[id].groups[group].failed;
      withdraw(id, group, failed);
      const bool is_short = books_.short_of_minimum.erase(place) > 0;
      launch(id, group, std::max(failed, is_short ? nodepools::missing_of_minimum(cluster_[id], group) : 0));
    }
  }
}

bool Cloud::covers(const Place& wide, const Place& narrow) const {
  if (!wide.second.empty() && wide.second != narrow.second) return false;
  const NodePool* pool = cluster_.get<NodePool>({}, narrow.first);
  return wide.first.empty() || (pool != nullptr && matches_name(*pool, wide.first));
}

bool Cloud::is_out_of_stock(const Place& place) const {
  return std::any_of(books_.stock_outs.begin(), books_.stock_outs.end(),
                     [&](const Place& out) { return covers(out, place); });
}

void Cloud::adopt(PoolId pool, bool is_new) {
  const std::vector<int> initial = nodepools::missing_initial_nodes(cluster_[pool]);
  for (size_t group = 0; group < initial.size(); ++group) {
    launch(pool, group, is_new ? initial[group] : nodepools::missing_of_minimum(cluster_[pool], group));
  }
}

void Cloud::recount() {
  std::map<Place, int> machines;
  for (const auto& [place, times] : books_.launches) machines[place] = static_cast<int>(times.size());
  cluster_.nodes().for_each([&](NodeId, const Node& node) {
    const nodepools::GroupPlace group = nodepools::group_of_node(cluster_, node);
    if (group.pool) ++machines[{cluster_[group.pool].meta.name, cluster_[group.pool].groups[group.index].zone}];
  });
  for (const PoolId id : cluster_.all<NodePool>().ids()) {
    for (size_t index = 0; index < cluster_[id].groups.size(); ++index) {
      const NodeGroup& group = cluster_[id].groups[index];
      const int target = machines[{cluster_[id].meta.name, group.zone}] + group.failed;
      if (target != group.target_size)
        cluster_.update(id, [&](NodePool& pool) { pool.groups[index].target_size = target; });
    }
  }
}

void Cloud::resume(CloudState books) {
  books_ = std::move(books);
  recount();
  cluster_.nodes().for_each([&](NodeId id, const Node& node) {
    for (const Taint& taint : node.taints) {
      if (taint.key == kTaintReclaimed) reclaims_.add(std::min(taint.added, cluster_.now()) + kReclaimNotice, id);
    }
  });
}

void Cloud::launch(PoolId pool, size_t group, int count) {
  if (count <= 0) return;
  const NodePool& row = cluster_[pool];
  std::multiset<Instant>& times = books_.launches[{row.meta.name, row.groups[group].zone}];
  for (int i = 0; i < count; ++i) times.insert(cluster_.now() + row.spec.provision_time);
  cluster_.update(pool, [&](NodePool& changed) { changed.groups[group].target_size += count; });
}

void Cloud::withdraw(PoolId pool, size_t group, int count) {
  const Place place{cluster_[pool].meta.name, cluster_[pool].groups[group].zone};
  const int failed = std::min(count, cluster_[pool].groups[group].failed);
  int withdrawn = failed;
  if (const auto entry = books_.launches.find(place); entry != books_.launches.end()) {
    for (; withdrawn < count && !entry->second.empty(); ++withdrawn)
      entry->second.erase(std::prev(entry->second.end()));
    if (entry->second.empty()) books_.launches.erase(entry);
  }
  if (withdrawn == 0) return;
  cluster_.update(pool, [&](NodePool& row) {
    NodeGroup& changed = row.groups[group];
    changed.target_size -= withdrawn;
    changed.failed -= failed;
    if (changed.failed == 0) changed.failure.clear();
  });
  if (failed > 0 && nodepools::above_minimum(cluster_[pool], group) < 0) books_.short_of_minimum.insert(place);
}

void Cloud::finish_launch(const Place& place) {
  const nodepools::GroupPlace group =
      nodepools::group_in_zone(cluster_, cluster_.find<NodePool>({}, place.first.view()), place.second);
  if (!group.pool) return;
  const bool is_stopped = books_.stopped_zones.contains(place.second);
  if (!is_stopped && !is_out_of_stock(place)) {
    register_machine(cluster_, cluster_[group.pool], cluster_[group.pool].groups[group.index], random_);
    return;
  }
  cluster_.update(group.pool, [&](NodePool& pool) {
    ++pool.groups[group.index].failed;
    pool.groups[group.index].failure = is_stopped ? kZoneIsStopped : "the cloud is out of stock";
  });
}

void Cloud::remove_machine(NodeId node) {
  const nodepools::GroupPlace group = nodepools::group_of_node(cluster_, cluster_[node]);
  mark_as_evicted(cluster_, node);
  controller_manager_.delete_machine(node);
  if (group.pool) cluster_.update(group.pool, [&](NodePool& pool) { --pool.groups[group.index].target_size; });
}

}  // namespace stowage::sim
