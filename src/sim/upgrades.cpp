#include "sim/upgrades.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/format.h"
#include "sim/drains.h"
#include "sim/lookup.h"
#include "state/node_claims.h"

namespace stowage::sim {

std::string fix_for_holder(std::string_view holder) {
  if (holder.starts_with("PodDisruptionBudget"))
    return "let that budget allow a disruption: add a replica, or loosen it, and see that the evicted pods find room";
  if (holder.starts_with("the overlapping")) return "let only one of them select each pod";
  return holder.starts_with("the shutdown") ? "raise drainTimeout, or let the pods stop sooner" : "";
}

// Carries out one upgrade.
class Upgrades::Runner final : public ClusterObserver {
 public:
  Runner(Upgrades& owner, UpgradeProgress& progress)
      : ClusterObserver(owner.cluster_), owner_(owner), cluster_(owner.cluster_), progress_(progress) {
    // One that is resumed cannot tell its own cordons from others'.
    if (!progress.under_way.empty()) cordoned_ = old_nodes();
  }

  void on_pod(const PodChange& change) override {
    if (!change.before.occupied_node() || change.after.occupied_node()) return;
    if (std::ranges::count(progress_.under_way, change.before.node_name, &Replacement::node) > 0) wake();
  }

  void on_node(const NodeChange& change) override {
    if (change.type == Change::kUpdated || change.node.pool_name() != progress_.pool || !progress_.plan) return;
    wake();
    if (change.type != Change::kAdded) return;
    new_nodes_.push_back(change.node.meta.name);
    const nodepools::NodeGroupRef group = nodepools::group_of_node(cluster_, change.node);
    if (!group.pool) return;
    const auto first = std::ranges::find_if(progress_.under_way, [&](const Replacement& one) {
      return awaits_launch(one) && one.zone == cluster_[group.pool].groups[group.index].zone;
    });
    if (first != progress_.under_way.end()) first->stage = first->is_surged ? Stage::kAwaitingDrain : Stage::kDone;
  }

  void on_object(const ObjectChange& change) override {
    if (progress_.plan ? static_cast<bool>(change.as<NodePool>())
                       : change.as<NodeClaim>() && change.type == Change::kRemoved) {
      wake();
    }
  }

  Instant due() const { return due_; }
  bool has_ended() const { return progress_.ended != kNever; }

  void reconcile() {
    due_ = kNever;
    if (!progress_.plan) {
      count_replaced(
          std::erase_if(progress_.waiting, [&](Symbol claim) { return !cluster_.find<NodeClaim>({}, claim); }));
    } else if (pool()) {
      replace_nodes();
    } else {
      note_failure({.detail = "the pool was deleted"});
    }
    if (is_given_up_ || (progress_.waiting.empty() && progress_.under_way.empty())) end();
  }

 private:
  using Replacement = UpgradeProgress::Replacement;
  using Stage = UpgradeProgress::Stage;

  static bool awaits_launch(const Replacement& one) {
    return one.stage == Stage::kLaunching || one.stage == Stage::kRecreating;
  }
  void wake() { due_ = kInfinitePast; }
  PoolId pool() const { return cluster_.find<NodePool>({}, progress_.pool); }
  const UpgradePlan& plan() const { return *progress_.plan; }

  void count_replaced(size_t nodes) {
    progress_.replaced += static_cast<int>(nodes);
    if (nodes > 0) progress_.last_replaced = cluster_.now();
  }

  void note_failure(UpgradeObstacle obstacle) {
    progress_.obstacles.push_back(std::move(obstacle));
    progress_.has_failed = is_given_up_ = true;
  }

  void replace_nodes() {
    check_launches();
    for (Replacement& one : progress_.under_way) {
      if (!is_given_up_) advance(one);
    }
    if (is_given_up_) return;
    count_replaced(
        std::erase_if(progress_.under_way, [](const Replacement& one) { return one.stage == Stage::kDone; }));
    std::erase_if(progress_.under_way, [](const Replacement& one) { return one.node.empty(); });
    take_up_next_nodes();
    start_drains();
    keep_autoscaler_off();
    for (const Replacement& one : progress_.under_way) due_ = std::min(due_, one.deadline);
  }

  // A launch that is neither on its way nor has brought a node has failed, or was withdrawn.
  void check_launches() {
    std::map<Symbol, size_t> awaited;
    const auto& launches = owner_.cloud_.state().launches;
    for (const Replacement& one : progress_.under_way) {
      if (!awaits_launch(one)) continue;
      const auto coming = launches.find({progress_.pool, one.zone});
      if (coming != launches.end() && ++awaited[one.zone] <= coming->second.size()) continue;
      return note_failure({one.node, fmt::format("the cloud did not launch its new node{}{}",
                                                 one.zone.empty() ? "" : " in ", one.zone)});
    }
  }

  void launch_for(Replacement& one, Stage stage) {
    const nodepools::NodeGroupRef group = nodepools::group_in_zone(cluster_, pool(), one.zone);
    if (group.pool) owner_.cloud_.launch(group, 1);
    one.stage = stage;
    wake();
  }

  void advance(Replacement& one) {
    if (awaits_launch(one) || one.stage == Stage::kDone) return;
    const NodeId node = cluster_.find_node(one.node);
    if (!node) {
      one.stage = Stage::kDone;
      return;
    }
    if (one.stage == Stage::kDraining) {
      std::erase_if(one.pods, [&](PodId pod) { return cluster_.get(pod) == nullptr || cluster_[pod].is_finished(); });
      if (one.pods.empty()) {
        one.stage = Stage::kSoaking;
        one.deadline = cluster_.now() + plan().soak;
      } else if (one.deadline <= cluster_.now() && !forces_after_timeout(one)) {
        return;
      }
    }
    if (one.deadline > cluster_.now()) return;
    owner_.cloud_.remove_machine(node);
    one.deadline = kNever;
    one.stage = Stage::kDone;
    if (!one.is_surged) launch_for(one, Stage::kRecreating);
  }

  bool forces_after_timeout(Replacement& one) {
    const std::string holder = drain_holder(cluster_, one.pods, Drain::Cause::kUpgrade);
    UpgradeObstacle obstacle{one.node,
                             fmt::format("its drain timed out after {}{}{}", format_duration(plan().drain_timeout),
                                         holder.empty() ? "" : ", held by ", holder),
                             fix_for_holder(holder)};
    if (plan().on_drain_timeout == OnDrainTimeout::kForce) {
      obstacle.detail += fmt::format(", so it was deleted with {} on it", counted(std::ssize(one.pods), "pod"));
      progress_.obstacles.push_back(std::move(obstacle));
      return true;
    }
    // AKS leaves no more nodes cordoned than it may surge.
    if (plan().on_drain_timeout == OnDrainTimeout::kFail || std::ssize(progress_.obstacles) >= plan().parallel_drains) {
      note_failure(std::move(obstacle));
      return false;
    }
    obstacle.detail += ", so it stays cordoned";
    progress_.obstacles.push_back(std::move(obstacle));
    progress_.has_failed = true;
    // Uncordoning ends the evictions.
    owner_.controller_manager_.uncordon(cluster_.find_node(one.node));
    owner_.controller_manager_.cordon(cluster_.find_node(std::exchange(one.node, {})));
    return false;
  }

  void take_up_next_nodes() {
    std::vector<Replacement>& under_way = progress_.under_way;
    auto surged = std::ranges::count(under_way, true, &Replacement::is_surged);
    for (; !progress_.waiting.empty(); progress_.waiting.pop_front()) {
      const NodeId node = cluster_.find_node(progress_.waiting.front());
      const nodepools::NodeGroupRef group =
          node ? nodepools::group_of_node(cluster_, cluster_[node]) : nodepools::NodeGroupRef{};
      // Something else has removed it.
      if (group.pool != pool()) {
        count_replaced(1);
        continue;
      }
      Replacement one{.node = progress_.waiting.front(),
                      .zone = cluster_[group.pool].groups[group.index].zone,
                      .is_surged = surged < plan().surge};
      if (!one.is_surged && std::ssize(under_way) - surged >= plan().unavailable) return;
      if (plan().goes_zone_by_zone() && !under_way.empty() && under_way.front().zone != one.zone) return;
      if (one.is_surged) launch_for(one, Stage::kLaunching);
      // GKE does not wait for a surge node that is a Spot VM.
      if (one.is_surged && plan().cloud == CloudKind::kGke && cluster_[node].is_spot()) {
        cordon(node);
        owner_.drain_(node);
      }
      surged += one.is_surged ? 1 : 0;
      under_way.push_back(std::move(one));
    }
  }

  void start_drains() {
    std::vector<Replacement>& under_way = progress_.under_way;
    if (plan().cordons_all_at_once() && !has_cordoned_all_) {
      if (std::ranges::any_of(under_way, awaits_launch)) return;
      has_cordoned_all_ = true;
      for (const NodeId node : old_nodes()) cordon(node);
    }
    auto busy = std::ranges::count_if(under_way, [](const Replacement& one) { return one.stage >= Stage::kDraining; });
    std::vector<NodeId> nodes;
    for (Replacement& one : under_way) {
      if (one.stage != Stage::kAwaitingDrain || busy++ >= plan().parallel_drains) continue;
      const NodeId node = nodes.emplace_back(cluster_.find_node(one.node));
      one.stage = Stage::kDraining;
      one.deadline = cluster_.now() + plan().drain_timeout;
      one.pods = pods_to_drain(cluster_, node);
      cordon(node);
      wake();
    }
    for (const NodeId node : nodes) owner_.drain_(node);
  }

  void cordon(NodeId node) {
    if (cluster_[node].unschedulable) return;
    cordoned_.push_back(node);
    owner_.controller_manager_.cordon(node);
  }

  std::vector<NodeId> old_nodes() const {
    std::vector<NodeId> nodes;
    for (const Replacement& one : progress_.under_way) nodes.push_back(cluster_.find_node(one.node));
    for (const Symbol name : progress_.waiting) nodes.push_back(cluster_.find_node(name));
    std::erase(nodes, NodeId{});
    return nodes;
  }

  // Cluster Autoscaler would else take a surge node for an idle one, or drain beside the upgrade.
  void keep_autoscaler_off() {
    const std::vector<NodeGroup>& groups = cluster_[pool()].groups;
    if (groups.empty() || (new_nodes_.empty() && !groups.front().undeletable_nodes.empty())) return;
    std::vector<Symbol> names = groups.front().undeletable_nodes;
    if (names.empty()) {
      cluster_.nodes().for_each([&](NodeId, const Node& node) {
        if (node.pool_name() == progress_.pool) names.push_back(node.meta.name);
      });
      std::sort(names.begin(), names.end());
    }
    for (const Symbol name : std::exchange(new_nodes_, {}))
      names.insert(std::lower_bound(names.begin(), names.end(), name), name);
    if (!names.empty()) set_undeletable(names);
  }

  void set_undeletable(const std::vector<Symbol>& names) {
    cluster_.update(pool(), [&](NodePool& row) {
      for (NodeGroup& group : row.groups) group.undeletable_nodes = names;
    });
  }

  void end() {
    progress_.ended = cluster_.now();
    if (is_given_up_) {
      for (const NodeId node : old_nodes()) {
        if (std::ranges::count(cordoned_, node) > 0) owner_.controller_manager_.uncordon(node);
      }
    }
    if (progress_.plan && pool()) set_undeletable({});
    std::string message = fmt::format("Replaced {} of {} in {}", progress_.replaced, counted(progress_.nodes, "node"),
                                      format_duration(progress_.ended - progress_.began));
    if (!progress_.obstacles.empty()) message += "; " + progress_.obstacles.back().str();
    cluster_.record({.about = {Symbol("NodePool"), {}, progress_.pool.str()},
                     .reason = Symbol(progress_.has_failed ? "UpgradeFailed" : "Upgraded"),
                     .message = std::move(message),
                     .component = Symbol("cloud"),
                     .warning = !progress_.obstacles.empty()});
  }

  Upgrades& owner_;
  Cluster& cluster_;
  UpgradeProgress& progress_;
  Instant due_ = kInfinitePast;
  bool is_given_up_ = false;
  bool has_cordoned_all_ = false;
  std::vector<NodeId> cordoned_;   // by this upgrade
  std::vector<Symbol> new_nodes_;  // that are not undeletable yet
};

Upgrades::Upgrades(Cluster& cluster, controllers::ControllerManager& controller_manager, Cloud& cloud,
                   DrainStarter drain)
    : cluster_(cluster), controller_manager_(controller_manager), cloud_(cloud), drain_(std::move(drain)) {}

Upgrades::~Upgrades() = default;

Requeue Upgrades::requeue() const {
  Requeue next;
  for (const std::unique_ptr<Runner>& runner : runners_) next.include({.work = runner->due()});
  return next;
}

void Upgrades::reconcile() {
  for (const std::unique_ptr<Runner>& runner : runners_) {
    if (runner->due() <= cluster_.now()) runner->reconcile();
  }
  std::erase_if(runners_, [](const std::unique_ptr<Runner>& runner) { return runner->has_ended(); });
}

void Upgrades::begin(PoolId pool, const UpgradeSettings& settings, const Diagnostic& place, Diagnostics& diagnostics) {
  std::map<Symbol, int> sizes;                            // by zone
  std::vector<std::tuple<int, Symbol, Symbol>> in_order;  // its place in its zone, the zone and the node
  for (const NodeId id : cluster_.node_index().by_name()) {
    const Node& node = cluster_[id];
    if (cluster_.pool_of(node) == pool) in_order.emplace_back(sizes[node.zone()]++, node.zone(), node.meta.name);
  }
  UpgradeProgress progress{.pool = cluster_[pool].meta.name, .nodes = static_cast<int>(in_order.size())};
  progress.plan = plan_upgrade(cluster_, cluster_[pool], progress.nodes, static_cast<int>(sizes.size()), settings,
                               place, diagnostics);
  std::sort(in_order.begin(), in_order.end());
  if (progress.plan->goes_zone_by_zone())
    std::ranges::stable_sort(in_order, {}, [](const auto& one) { return std::get<1>(one).view(); });
  for (const auto& one : in_order) progress.waiting.push_back(std::get<2>(one));
  progress.began = progress.last_replaced = cluster_.now();
  resume(std::move(progress));
}

void Upgrades::begin(KarpenterPoolId pool) {
  UpgradeProgress progress{.pool = cluster_[pool].meta.name, .began = cluster_.now(), .last_replaced = cluster_.now()};
  for (const NodeClaimId id : cluster_.all<NodeClaim>().ids()) {
    if (cluster_[id].pool_name() != progress.pool) continue;
    progress.waiting.push_back(cluster_[id].meta.name);
    mark_as_drifted(cluster_, id);
  }
  progress.nodes = static_cast<int>(progress.waiting.size());
  resume(std::move(progress));
}

void Upgrades::resume(UpgradeProgress progress) {
  for (UpgradeProgress::Replacement& one : progress.under_way) {
    if (const NodeId node = cluster_.find_node(one.node)) one.pods = pods_to_drain(cluster_, node);
  }
  runners_.push_back(std::make_unique<Runner>(*this, all_.emplace_back(std::move(progress))));
}

bool Upgrades::is_under_way(Symbol pool) const {
  return std::ranges::any_of(all_, [&](const UpgradeProgress& one) { return one.pool == pool && one.ended == kNever; });
}

}  // namespace stowage::sim
