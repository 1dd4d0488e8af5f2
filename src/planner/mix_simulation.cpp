#include "planner/mix_simulation.h"

#include <algorithm>
#include <utility>

#include "nodepools/drainability.h"
#include "planner/run.h"
#include "scheduler/filter_plugins.h"
#include "sim/lookup.h"

namespace stowage::planner {
namespace {

// Setting up an input and a node, in pods placed.
constexpr int64_t kWorkOfAnInput = 40;
constexpr int64_t kWorkOfANode = 6;
// Nodes times pods. A larger cluster gets only the what-ifs.
constexpr int64_t kMaxPodsOfSimulatedNodeLosses = 5000;

}  // namespace

// Counts the workload's pods that have a node.
class MixSimulation::PlacedPodCounter final : public ClusterObserver {
 public:
  explicit PlacedPodCounter(Cluster& cluster) : ClusterObserver(cluster), cluster_(cluster) {}

  void on_pod(const PodChange& change) override {
    const auto counts = [](const PodIndexedFields& pod) {
      return pod.is_bound() && !pod.terminating && !pod.is_finished();
    };
    if (counts(change.before) == counts(change.after)) return;
    const int step = counts(change.after) ? 1 : -1;
    if (!sim::belongs_to_node(cluster_, change.pod)) {
      placed += step;
    } else if (change.pod.preempted) {
      has_preempted_a_daemon = true;
    }
  }

  int placed = 0;
  bool has_preempted_a_daemon = false;

 private:
  const Cluster& cluster_;
};

MixSimulation::MixSimulation(const Setup& setup, const PoolMix& mix, std::span<const int> most, double give_up_at)
    : setup_(setup),
      pools_(setup.offerings.pools_of(mix, most)),
      input_(setup.workload_snapshot.build(pools_, true, setup.seed_offset)),
      counter_(std::make_unique<PlacedPodCounter>(input_->cluster)),
      peaks_(pools_.size()),
      first_nodes_(input_->cluster.nodes().size()) {
  const double start_cost = cost();
  run_until_idle(simulation_.emplace(*input_, setup.options.autoscaler), [&] {
    for (size_t i = 0; i < pools_.size(); ++i) peaks_[i] = std::max(peaks_[i], nodepools::total_target(live_pool(i)));
    const double asked = cost();
    gave_up_ = asked > start_cost && asked >= give_up_at;
    // The first nodes are the pools' minimums, so only added ones can go again.
    return gave_up_ || (placed_all() && asked == start_cost);
  });
}

MixSimulation::~MixSimulation() = default;

const NodePool& MixSimulation::live_pool(size_t place) const {
  return *cluster().get<NodePool>({}, pools_[place].meta.name);
}

bool MixSimulation::placed_all() const {
  return !gave_up_ && counter_->placed >= setup_.pods && !counter_->has_preempted_a_daemon;
}

double MixSimulation::cost() const {
  double cost = 0;
  cluster().all<NodePool>().for_each([&](PoolId, const NodePool& pool) {
    int failed = 0;
    for (const NodeGroup& group : pool.groups) failed += group.failed;
    cost += (nodepools::total_target(pool) - failed) * pool.price_per_hour.value_or(0);
  });
  return cost;
}

bool MixSimulation::take(const FailureResult& failure) {
  unplaced_ = failure.unplaced;
  work_of_losses_ += failure.work;
  for (const auto& [workload, pods] : failure.stranded) stranded_[workload] = std::max(stranded_[workload], pods);
  return !unplaced_;
}

bool MixSimulation::survives_losses() {
  const Survival& survive = setup_.options.survive;
  const ClusterEnvironment& environment = setup_.offerings.environment();
  return (!survive.zone || take(lose_each_zone(*input_, environment))) &&
         (!survive.node || take(lose_each_node(*input_, environment))) && survives_simulated_losses();
}

// A what-if knows neither the replacements' names, which break ties, nor the dead nodes, which count in scores.
bool MixSimulation::survives_simulated_losses() {
  const ClusterEnvironment& environment = setup_.offerings.environment();
  const int64_t work_of_a_run = work() - work_of_losses_;
  const auto survives = [&](Symbol zone, size_t node) {
    const std::unique_ptr<sim::SimulationInput> input =
        setup_.workload_snapshot.build(pools_, false, setup_.seed_offset);
    const Cluster& fresh = input->cluster;
    const std::vector<NodeId> lost = zone.empty() ? std::vector{fresh.nodes().ids().at(node)} : nodes_in(fresh, zone);
    sim::Simulation simulation(*input, setup_.options.autoscaler);
    work_of_losses_ += work_of_a_run;
    return !simulate_loss(simulation, environment, lost, zone).unplaced;
  };
  const Survival& survive = setup_.options.survive;
  if (survive.zone && !std::ranges::all_of(environment.zones, [&](Symbol zone) { return survives(zone, 0); }))
    return false;
  if (!survive.node || std::cmp_greater(first_nodes_ * setup_.pods, kMaxPodsOfSimulatedNodeLosses)) return true;
  for (size_t node = 0; node < first_nodes_; ++node) {
    if (!survives({}, node)) return false;
  }
  return true;
}

bool MixSimulation::survives_spot_loss() { return take(lose_spot(*simulation_, setup_.offerings.environment())); }

std::vector<int> MixSimulation::nodes_by_zone() const {
  std::vector<int> nodes;
  for (size_t i = 0; i < pools_.size(); ++i) {
    const std::vector<NodeGroup>& groups = live_pool(i).groups;
    for (const Symbol zone : setup_.offerings.environment().zones) {
      const auto group = std::ranges::find(groups, zone, &NodeGroup::zone);
      nodes.push_back(group != groups.end() ? group->target_size : 0);
    }
  }
  return nodes;
}

std::vector<bool> MixSimulation::wanted_pools() const {
  std::vector<bool> wanted(pools_.size());
  absl::flat_hash_set<const PodClass*> seen;
  cluster().pods().for_each([&](PodId id, const Pod& pod) {
    const bool lacks_node = unplaced_ ? id == unplaced_ : pod.awaits_node() && is_workload_pod(cluster(), pod);
    if (!lacks_node || !seen.insert(pod.cls).second) return;
    const scheduler::FilterPlugins check(cluster(), input_->profiles.of(pod.spec().scheduler_name), pod);
    for (size_t i = 0; i < pools_.size(); ++i) {
      for (const NodeGroup& group : live_pool(i).groups) {
        wanted[i] = wanted[i] || check.check_static(group.template_node) == scheduler::FilterStatus::kNone;
      }
    }
  });
  return wanted;
}

int64_t MixSimulation::work() const {
  return kWorkOfAnInput +
         kWorkOfANode * static_cast<int64_t>(cluster().nodes().size() + cluster().all<Workload>().size()) +
         static_cast<int64_t>(cluster().pods().size()) + work_of_losses_;
}

}  // namespace stowage::planner
