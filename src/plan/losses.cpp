#include "plan/losses.h"

#include <algorithm>

#include "autoscaler/node_template.h"
#include "autoscaler/pool_shape.h"
#include "plan/run.h"
#include "scheduler/fast/fast_path.h"

namespace stowage::plan {
namespace {

constexpr int64_t kWorkOfALoss = 10;
constexpr int64_t kWorkOfAMove = 2;

// Whether an empty node of one of the cluster's pools, in a zone that is left, would take the pod.
bool would_a_node_help(World& world, const Site& site, PodId id, Symbol lost_zone, bool has_spot) {
  Cluster& cluster = world.cluster;
  for (const PoolId pool_id : cluster.all<NodePool>().ids()) {
    NodePool pool = cluster[pool_id];
    if (pool.spec.spot && !has_spot) continue;
    pool.spec.zones = site.zones;
    shape_pool(cluster, pool, {});
    for (const NodeGroup& group : pool.groups) {
      if (group.zone == lost_zone) continue;
      const WhatIf what_if(cluster);
      const NodeId node = NodeTemplate(cluster, group).add_to(cluster);
      const Pod& pod = cluster[id];
      if (FitCheck(cluster, world.profiles.of(pod.spec().scheduler_name), pod).fits(node)) return true;
    }
  }
  return false;
}

void sort_out(World& world, const Site& site, const std::vector<PodId>& waiting, Symbol lost_zone, bool has_spot,
              Aftermath& aftermath) {
  const Cluster& cluster = world.cluster;
  std::map<Family, int> stranded;
  for (size_t i = 0; i < waiting.size(); ++i) {
    const bool is_known = i > 0 && alike(cluster[waiting[i - 1]], cluster[waiting[i]]);
    if (!is_known && would_a_node_help(world, site, waiting[i], lost_zone, has_spot)) {
      aftermath.homeless = waiting[i];
      return;
    }
    const Family family = family_of(cluster, cluster[waiting[i]]);
    aftermath.stranded[family] = std::max(aftermath.stranded[family], ++stranded[family]);
  }
}

Aftermath aftermath_in(Simulation& simulation, const Site& site, Symbol lost_zone, bool has_spot) {
  const Cluster& cluster = simulation.cluster();
  std::vector<PodId> waiting = cluster.pods().ids();
  std::erase_if(waiting, [&](PodId id) { return !is_workload_pod(cluster, cluster[id]) || cluster[id].has_node(); });
  Aftermath aftermath;
  sort_out(simulation.world(), site, waiting, lost_zone, has_spot, aftermath);
  return aftermath;
}

class LossTrial {
 public:
  LossTrial(World& world, const Site& site)
      : world_(world), cluster_(world.cluster), site_(site), scheduler_(cluster_, world.profiles, world.options.seed) {}

  // False if it does not hold.
  bool lose(const std::vector<NodeId>& nodes, Symbol zone) {
    const WhatIf what_if(cluster_);
    aftermath.work += kWorkOfALoss;
    for (std::vector<PodId>& waiting : orders_of_arrival(empty_and_remove(nodes))) {
      const WhatIf in_this_order(cluster_);
      aftermath.work += kWorkOfAMove * std::ssize(waiting);
      // A pod that must be near another may fit once that one has moved.
      while (std::erase_if(waiting, [&](PodId id) { return place(id); }) > 0) continue;
      sort_out(world_, site_, waiting, zone, true, aftermath);
      if (aftermath.homeless) return false;
    }
    return true;
  }

  Aftermath aftermath;

 private:
  // Within a priority, replacements come in any order. Small ones first is the worst: they break up the room.
  std::vector<std::vector<PodId>> orders_of_arrival(std::vector<PodId> pods) const {
    std::vector<std::vector<PodId>> orders;
    const auto add_order = [&](auto rank) {
      std::ranges::sort(pods, {}, [&](PodId id) {
        const Pod& pod = cluster_[id];
        return std::tuple(-int64_t{pod.cls->priority}, rank(pod.cls->demand.requests), pod.serial);
      });
      if (std::ranges::count(orders, pods) == 0) orders.push_back(pods);
    };
    add_order([](const Resources& size) { return std::pair(size.milli_cpu, size.memory); });
    add_order([](const Resources& size) { return std::pair(size.memory, size.milli_cpu); });
    add_order([](const Resources&) { return 0; });
    return orders;
  }

  std::vector<PodId> empty_and_remove(const std::vector<NodeId>& nodes) {
    std::vector<PodId> displaced;
    for (const NodeId node : nodes) {
      for (const PodId id : std::vector(cluster_.load(node).pods)) {
        if (is_workload_pod(cluster_, cluster_[id])) displaced.push_back(id);
        cluster_.place(id, {});
      }
      cluster_.remove(node);
    }
    return displaced;
  }

  bool place(PodId id) {
    const NodeId node = scheduler_.pick(cluster_[id]);
    if (!node) return false;
    cluster_.place(id, node);
    scheduler_.placed(cluster_[id]);
    return true;
  }

  World& world_;
  Cluster& cluster_;
  const Site& site_;
  FastPath scheduler_;
};

}  // namespace

Aftermath lose_each_node(World& world, const Site& site) {
  LossTrial trial(world, site);
  for (const NodeId node : world.cluster.nodes().ids()) {
    if (!trial.lose({node}, {})) break;
  }
  return trial.aftermath;
}

Aftermath lose_each_zone(World& world, const Site& site) {
  LossTrial trial(world, site);
  for (const Symbol zone : site.zones) {
    if (!trial.lose(nodes_in(world.cluster, zone), zone)) break;
  }
  return trial.aftermath;
}

Aftermath play_loss(Simulation& simulation, const Site& site, const std::vector<NodeId>& nodes, Symbol zone) {
  run_out(simulation, [] { return false; });
  for (const NodeId node : nodes) simulation.control_plane().stop_node(node);
  // Pods leave a stopped node after five minutes, unless they say otherwise.
  simulation.run_until(simulation.cluster().now() + 15min);
  return aftermath_in(simulation, site, zone, true);
}

std::vector<NodeId> nodes_in(const Cluster& cluster, Symbol zone) {
  std::vector<NodeId> nodes = cluster.nodes().ids();
  std::erase_if(nodes, [&](NodeId id) { return cluster[id].zone() != zone; });
  return nodes;
}

Aftermath lose_spot(Simulation& simulation, const Site& site) {
  Cluster& cluster = simulation.cluster();
  run_out(simulation, [] { return false; });
  cluster.all<NodePool>().for_each([&](PoolId, const NodePool& pool) {
    if (pool.spec.spot) simulation.cloud().stock_out(pool.meta.name, {});
  });
  for (const NodeId node : cluster.nodes().ids()) {
    if (cluster[node].is_spot()) simulation.cloud().reclaim(node);
  }
  // The stock-out never ends, so the autoscaler is never done.
  const Instant end = cluster.now() + 3h;
  run_out(simulation, [&] { return cluster.now() > end; });
  return aftermath_in(simulation, site, {}, false);
}

}  // namespace stowage::plan
