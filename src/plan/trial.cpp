#include "plan/trial.h"

#include <algorithm>
#include <utility>

#include "autoscaler/removal_rules.h"
#include "plan/run.h"
#include "scheduler/fit_check.h"
#include "sim/lookup.h"

namespace stowage::plan {
namespace {

// Setting up a world and a node, in pods placed.
constexpr int64_t kWorkOfAWorld = 40;
constexpr int64_t kWorkOfANode = 6;
// Nodes times pods. A larger cluster gets only the what-ifs.
constexpr int64_t kMostPodsOfPlayedNodeLosses = 5000;

}  // namespace

// Counts the workload's pods that have a node.
class Trial::Tally final : public ClusterObserver {
 public:
  explicit Tally(Cluster& cluster) : ClusterObserver(cluster), cluster_(cluster) {}

  void on_pod(const PodChange& change) override {
    const auto counts = [](const PodFacts& pod) { return pod.is_bound() && !pod.terminating && !pod.is_finished(); };
    if (counts(change.before) == counts(change.after)) return;
    const int step = counts(change.after) ? 1 : -1;
    if (!belongs_to_node(cluster_, change.pod)) {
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

Trial::Trial(const Setup& setup, const Design& design, std::span<const int> most, double give_up_at)
    : setup_(setup),
      pools_(setup.market.pools_of(design, most)),
      world_(setup.blueprint.build(pools_, true, setup.seed_offset)),
      tally_(std::make_unique<Tally>(world_->cluster)),
      peaks_(pools_.size()),
      first_nodes_(world_->cluster.nodes().size()) {
  const double start_cost = cost();
  run_out(simulation_.emplace(*world_, setup.options.autoscaler), [&] {
    for (size_t i = 0; i < pools_.size(); ++i) peaks_[i] = std::max(peaks_[i], total_target(live_pool(i)));
    const double asked = cost();
    gave_up_ = asked > start_cost && asked >= give_up_at;
    // The first nodes are the pools' minimums, so only added ones can go again.
    return gave_up_ || (placed_all() && asked == start_cost);
  });
}

Trial::~Trial() = default;

const NodePool& Trial::live_pool(size_t place) const { return *cluster().get<NodePool>({}, pools_[place].meta.name); }

bool Trial::placed_all() const { return !gave_up_ && tally_->placed >= setup_.pods && !tally_->has_preempted_a_daemon; }

double Trial::cost() const {
  double cost = 0;
  cluster().all<NodePool>().for_each([&](PoolId, const NodePool& pool) {
    int failed = 0;
    for (const NodeGroup& group : pool.groups) failed += group.failed;
    cost += (total_target(pool) - failed) * pool.price_per_hour.value_or(0);
  });
  return cost;
}

bool Trial::take(const Aftermath& aftermath) {
  homeless_ = aftermath.homeless;
  work_of_losses_ += aftermath.work;
  for (const auto& [family, pods] : aftermath.stranded) stranded_[family] = std::max(stranded_[family], pods);
  return !homeless_;
}

bool Trial::outlasts_losses() {
  const Survival& survive = setup_.options.survive;
  const Site& site = setup_.market.site();
  return (!survive.zone || take(lose_each_zone(*world_, site))) &&
         (!survive.node || take(lose_each_node(*world_, site))) && outlasts_played_losses();
}

// A what-if knows neither the replacements' names, which break ties, nor the dead nodes, which count in scores.
bool Trial::outlasts_played_losses() {
  const Site& site = setup_.market.site();
  const int64_t work_of_a_run = work() - work_of_losses_;
  const auto outlasts = [&](Symbol zone, size_t node) {
    const std::unique_ptr<World> world = setup_.blueprint.build(pools_, false, setup_.seed_offset);
    const Cluster& fresh = world->cluster;
    const std::vector<NodeId> lost = zone.empty() ? std::vector{fresh.nodes().ids().at(node)} : nodes_in(fresh, zone);
    Simulation simulation(*world, setup_.options.autoscaler);
    work_of_losses_ += work_of_a_run;
    return !play_loss(simulation, site, lost, zone).homeless;
  };
  const Survival& survive = setup_.options.survive;
  if (survive.zone && !std::ranges::all_of(site.zones, [&](Symbol zone) { return outlasts(zone, 0); })) return false;
  if (!survive.node || std::cmp_greater(first_nodes_ * setup_.pods, kMostPodsOfPlayedNodeLosses)) return true;
  for (size_t node = 0; node < first_nodes_; ++node) {
    if (!outlasts({}, node)) return false;
  }
  return true;
}

bool Trial::outlasts_spot() { return take(lose_spot(*simulation_, setup_.market.site())); }

std::vector<int> Trial::nodes_by_zone() const {
  std::vector<int> nodes;
  for (size_t i = 0; i < pools_.size(); ++i) {
    const std::vector<NodeGroup>& groups = live_pool(i).groups;
    for (const Symbol zone : setup_.market.site().zones) {
      const auto group = std::ranges::find(groups, zone, &NodeGroup::zone);
      nodes.push_back(group != groups.end() ? group->target : 0);
    }
  }
  return nodes;
}

std::vector<bool> Trial::wanted_pools() const {
  std::vector<bool> wanted(pools_.size());
  absl::flat_hash_set<const PodClass*> seen;
  cluster().pods().for_each([&](PodId id, const Pod& pod) {
    const bool lacks_room = homeless_ ? id == homeless_ : pod.awaits_node() && is_workload_pod(cluster(), pod);
    if (!lacks_room || !seen.insert(pod.cls).second) return;
    const FitCheck check(cluster(), world_->profiles.of(pod.spec().scheduler_name), pod);
    for (size_t i = 0; i < pools_.size(); ++i) {
      for (const NodeGroup& group : live_pool(i).groups) {
        wanted[i] = wanted[i] || check.check_static(group.sample) == Rejection::kNone;
      }
    }
  });
  return wanted;
}

int64_t Trial::work() const {
  return kWorkOfAWorld +
         kWorkOfANode * static_cast<int64_t>(cluster().nodes().size() + cluster().all<Workload>().size()) +
         static_cast<int64_t>(cluster().pods().size()) + work_of_losses_;
}

}  // namespace stowage::plan
