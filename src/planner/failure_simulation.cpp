#include "planner/failure_simulation.h"

#include <algorithm>

#include "nodepools/node_group_builder.h"
#include "nodepools/node_template.h"
#include "planner/run.h"
#include "scheduler/fast/fast_path.h"

namespace stowage::planner {
namespace {

constexpr int64_t kWorkOfALoss = 10;
constexpr int64_t kWorkOfAMove = 2;

// Returns whether an empty node of one of the cluster's pools, in a zone that is left, would take the pod.
bool would_a_node_help(sim::SimulationInput& input, const ClusterEnvironment& environment, PodId id, Symbol lost_zone,
                       bool has_spot) {
  Cluster& cluster = input.cluster;
  for (const PoolId pool_id : cluster.all<NodePool>().ids()) {
    NodePool pool = cluster[pool_id];
    if (pool.spec.spot && !has_spot) continue;
    pool.spec.zones = environment.zones;
    nodepools::build_node_groups(cluster, pool, {});
    for (const NodeGroup& group : pool.groups) {
      if (group.zone == lost_zone) continue;
      const WhatIf what_if(cluster);
      const NodeId node = nodepools::NodeTemplate(cluster, group).add_to(cluster);
      const Pod& pod = cluster[id];
      if (scheduler::FilterPlugins(cluster, input.profiles.of(pod.spec().scheduler_name), pod).fits(node)) return true;
    }
  }
  return false;
}

void classify_unplaced(sim::SimulationInput& input, const ClusterEnvironment& environment,
                       const std::vector<PodId>& waiting, Symbol lost_zone, bool has_spot, FailureResult& failure) {
  const Cluster& cluster = input.cluster;
  std::map<WorkloadName, int> stranded;
  for (size_t i = 0; i < waiting.size(); ++i) {
    const bool is_known = i > 0 && scheduler::equivalent(cluster[waiting[i - 1]], cluster[waiting[i]]);
    if (!is_known && would_a_node_help(input, environment, waiting[i], lost_zone, has_spot)) {
      failure.unplaced = waiting[i];
      return;
    }
    const WorkloadName workload = workload_of(cluster, cluster[waiting[i]]);
    failure.stranded[workload] = std::max(failure.stranded[workload], ++stranded[workload]);
  }
}

FailureResult failure_in(sim::Simulation& simulation, const ClusterEnvironment& environment, Symbol lost_zone,
                         bool has_spot) {
  const Cluster& cluster = simulation.cluster();
  std::vector<PodId> waiting = cluster.pods().ids();
  std::erase_if(waiting, [&](PodId id) { return !is_workload_pod(cluster, cluster[id]) || cluster[id].has_node(); });
  FailureResult failure;
  classify_unplaced(simulation.input(), environment, waiting, lost_zone, has_spot, failure);
  return failure;
}

class FailureSimulation {
 public:
  FailureSimulation(sim::SimulationInput& input, const ClusterEnvironment& environment)
      : input_(input),
        cluster_(input.cluster),
        environment_(environment),
        scheduler_(cluster_, input.profiles, input.options.seed) {}

  // Returns whether the cluster survives.
  bool lose(const std::vector<NodeId>& nodes, Symbol zone) {
    const WhatIf what_if(cluster_);
    failure.work += kWorkOfALoss;
    for (std::vector<PodId>& waiting : orders_of_arrival(empty_and_remove(nodes))) {
      const WhatIf in_this_order(cluster_);
      failure.work += kWorkOfAMove * std::ssize(waiting);
      // A pod that must be near another may fit once that one has moved.
      while (std::erase_if(waiting, [&](PodId id) { return place(id); }) > 0) continue;
      classify_unplaced(input_, environment_, waiting, zone, true, failure);
      if (failure.unplaced) return false;
    }
    return true;
  }

  FailureResult failure;

 private:
  // Within a priority, replacements come in any order. Small ones first is the worst: they fragment the free resources.
  std::vector<std::vector<PodId>> orders_of_arrival(std::vector<PodId> pods) const {
    std::vector<std::vector<PodId>> orders;
    const auto add_order = [&](auto rank) {
      std::ranges::sort(pods, {}, [&](PodId id) {
        const Pod& pod = cluster_[id];
        return std::tuple(-int64_t{pod.cls->priority}, rank(pod.cls->requests.resources), pod.serial);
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
      for (const PodId id : std::vector(cluster_.node_info(node).pods)) {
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

  sim::SimulationInput& input_;
  Cluster& cluster_;
  const ClusterEnvironment& environment_;
  scheduler::FastPath scheduler_;
};

}  // namespace

FailureResult lose_each_node(sim::SimulationInput& input, const ClusterEnvironment& environment) {
  FailureSimulation simulation(input, environment);
  for (const NodeId node : input.cluster.nodes().ids()) {
    if (!simulation.lose({node}, {})) break;
  }
  return simulation.failure;
}

FailureResult lose_each_zone(sim::SimulationInput& input, const ClusterEnvironment& environment) {
  FailureSimulation simulation(input, environment);
  for (const Symbol zone : environment.zones) {
    if (!simulation.lose(nodes_in(input.cluster, zone), zone)) break;
  }
  return simulation.failure;
}

FailureResult simulate_loss(sim::Simulation& simulation, const ClusterEnvironment& environment,
                            const std::vector<NodeId>& nodes, Symbol zone) {
  run_until_idle(simulation, [] { return false; });
  for (const NodeId node : nodes) simulation.controller_manager().stop_node(node);
  // Pods leave a stopped node after five minutes, unless they say otherwise.
  simulation.run_until(simulation.cluster().now() + 15min);
  return failure_in(simulation, environment, zone, true);
}

std::vector<NodeId> nodes_in(const Cluster& cluster, Symbol zone) {
  std::vector<NodeId> nodes = cluster.nodes().ids();
  std::erase_if(nodes, [&](NodeId id) { return cluster[id].zone() != zone; });
  return nodes;
}

FailureResult lose_spot(sim::Simulation& simulation, const ClusterEnvironment& environment) {
  Cluster& cluster = simulation.cluster();
  run_until_idle(simulation, [] { return false; });
  cluster.all<NodePool>().for_each([&](PoolId, const NodePool& pool) {
    if (pool.spec.spot) simulation.cloud().stock_out(pool.meta.name, {});
  });
  for (const NodeId node : cluster.nodes().ids()) {
    if (cluster[node].is_spot()) simulation.cloud().reclaim(node);
  }
  // The stock-out never ends, so the autoscaler is never done.
  const Instant end = cluster.now() + 3h;
  run_until_idle(simulation, [&] { return cluster.now() > end; });
  return failure_in(simulation, environment, {}, false);
}

}  // namespace stowage::planner
