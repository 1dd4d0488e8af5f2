#include <benchmark/benchmark.h>

#include "base/format.h"
#include "controllers/controller_manager.h"
#include "support/builders.h"

namespace stowage {
namespace {

// The control plane with a scheduler that costs next to nothing: it deals pods out to the nodes in turn.
class DealtCluster : public ClusterObserver {
 public:
  DealtCluster(Cluster& cluster, int nodes) : ClusterObserver(cluster), cluster_(cluster), plane_(cluster, 1) {
    cluster.events().set_keeps_routine(false);
    for (int i = 0; i < nodes; ++i) nodes_.push_back(cluster.put(test::node(fmt::format("node-{}", i), "64")));
  }

  void on_pod(const PodChange& change) override {
    if (change.type == Change::kAdded) pending_.push_back(change.id);
  }

  controllers::ControllerManager& plane() { return plane_; }

  void run_until_idle() {
    for (Instant due = plane_.requeue().work; due != kNever; due = plane_.requeue().work) {
      cluster_.set_now(std::max(cluster_.now(), due));
      plane_.reconcile();
      for (const PodId pod : std::exchange(pending_, {})) {
        const NodeId node = nodes_[dealt_++ % nodes_.size()];
        cluster_.update(pod, [&](Pod& row) {
          row.node = node;
          row.node_name = cluster_[node].meta.name;
          row.assumed = true;
        });
        plane_.confirm_binding({pod, node});
      }
    }
  }

 private:
  Cluster& cluster_;
  controllers::ControllerManager plane_;
  std::vector<NodeId> nodes_;
  std::vector<PodId> pending_;
  size_t dealt_ = 0;
};

std::vector<WorkloadId> add_bench_workloads(Cluster& cluster, WorkloadKind kind, int64_t count, int64_t pods) {
  std::vector<WorkloadId> ids;
  ids.reserve(count);
  for (int64_t i = 0; i < count; ++i) {
    const PodTemplate pod = test::pod_template(fmt::format("app-{}", i));
    ids.push_back(cluster.put(test::workload(kind, pod, static_cast<int>(pods / count))));
  }
  return ids;
}

// 150,000 pods of this many ReplicaSets are created, bound, started and counted.
void start_replica_sets(benchmark::State& state) {
  constexpr int kPods = 150'000;
  for ([[maybe_unused]] auto iteration : state) {
    state.PauseTiming();
    {
      Cluster cluster;
      cluster.set_now(test::kStart);
      DealtCluster dealt(cluster, 5000);
      add_bench_workloads(cluster, WorkloadKind::kReplicaSet, state.range(0), kPods);
      state.ResumeTiming();
      dealt.run_until_idle();
      state.PauseTiming();
    }
    state.ResumeTiming();
  }
  state.SetItemsProcessed(state.iterations() * kPods);
}
BENCHMARK(start_replica_sets)->Arg(300)->Arg(15'000)->Unit(benchmark::kMillisecond);

// This many Deployments swing between 30,000 and 15,000 pods every hour for a day.
void scale_deployments_hourly(benchmark::State& state) {
  constexpr int kPods = 30'000;
  for ([[maybe_unused]] auto iteration : state) {
    Cluster cluster;
    cluster.set_now(test::kStart);
    DealtCluster dealt(cluster, 1000);
    const std::vector<WorkloadId> ids = add_bench_workloads(cluster, WorkloadKind::kDeployment, state.range(0), kPods);
    for (int hour = 0; hour < 24; ++hour) {
      cluster.set_now(test::kStart + std::chrono::hours(hour));
      for (const WorkloadId id : ids) dealt.plane().scale(id, kPods / static_cast<int>(ids.size()) / (1 + hour % 2));
      dealt.run_until_idle();
    }
  }
}
BENCHMARK(scale_deployments_hourly)->Arg(1)->Arg(300)->Arg(3000)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace stowage
