#include "weights/rebalancer.h"

#include <algorithm>

#include "base/format.h"
#include "clusterautoscaler/scale_up.h"
#include "weights/group_health.h"
#include "weights/move_pacing.h"

namespace stowage::weights {
namespace {

using MoveNeed = MovePlan::Move::Need;

}  // namespace

Requeue Rebalancer::requeue() const {
  if (!unanswered_.empty()) return {};
  Requeue next = timers_;
  if (watch_.unreviewed_since != kNever) {
    next.work = std::min(next.work, watch_.unreviewed_since + context_.options.scan_interval);
  }
  return next;
}

void Rebalancer::reconcile() {
  Cluster& cluster = context_.cluster;
  groups_.refresh();
  update_group_health(context_, groups_);
  watch_.forget_empty_pod_sets();
  timers_ = {};
  std::vector<Work> works;
  for (WeightedPodSetIndex::Entry& entry : watch_.all()) {
    if (entry.may_be_misplaced) works.push_back({&entry, TermCounts(cluster, entry.pod_set)});
  }
  const std::vector<Order> orders = plan(works);

  for (const Order& order : orders) {
    const std::string_view purpose = recently_failed(groups_, *order.group) ? "to see whether it has capacity again"
                                                                            : "for pods that are to be moved there";
    cluster.record(weights_event({Symbol("NodePool"), {}, groups_.pool(*order.group).meta.name.str()}, "WeightsScaleUp",
                                 fmt::format("Asking group {} for {}, {}", groups_.group(*order.group).name,
                                             counted(order.nodes, "node"), purpose)));
    scale_up_executor_.grow(*order.group, order.nodes);
  }
  watch_.has_misplaced_pods = false;
  for (const Work& work : works) {
    work.entry->may_be_misplaced = work.plan.is_misplaced;
    watch_.has_misplaced_pods |= work.plan.is_misplaced;
    timers_.work = std::min(timers_.work, work.plan.proven_at);
    evict(work);
  }
  if (watch_.has_misplaced_pods) timers_.include({.periodic = next_change_of_health(context_, groups_)});
  watch_.unreviewed_since = kNever;
}

std::vector<Rebalancer::Order> Rebalancer::plan(std::vector<Work>& works) {
  std::optional<PlacementSimulator> simulator;
  const std::function<PlacementSimulator&()> on_demand = [&]() -> PlacementSimulator& {
    return simulator ? *simulator : simulator.emplace(context_, groups_);
  };
  for (Work& work : works) {
    work.plan =
        plan_moves(context_, groups_, work.entry->pod_set, work.term_counts, on_demand, MovePlan::Extent::kNextMoves);
    const Instant rested = rests_until(*work.entry, work.term_counts, work.plan, context_.cluster.now());
    if (rested <= context_.cluster.now()) continue;
    work.plan.moves.clear();
    timers_.periodic = std::min(timers_.periodic, rested);
  }
  return simulator ? nodes_for(works) : std::vector<Order>{};
}

// One scale-up decision, for the pods that the plans have left on no node; and one node for each group to probe.
std::vector<Rebalancer::Order> Rebalancer::nodes_for(std::span<const Work> works) {
  Cluster& cluster = context_.cluster;
  std::vector<Order> orders;
  std::vector<PodId> still_unschedulable;
  for (const Work& work : works) {
    for (const MovePlan::Move& move : work.plan.moves) {
      if (move.need == MoveNeed::kProbe && std::ranges::find(orders, move.group, &Order::group) == orders.end()) {
        orders.push_back({&editable(*move.group), 1});
      }
      if (move.need != MoveNeed::kNode) continue;
      cluster.update(move.pod, [&](Pod& pod) { pod.restriction = move.restriction; });
      still_unschedulable.push_back(move.pod);
    }
  }
  // Their limits are reckoned one request at a time.
  if (!orders.empty()) return {orders.front()};
  if (still_unschedulable.empty()) return {};
  nodepools::ProjectedSnapshot snapshot(context_, groups_, {});
  for (const clusterautoscaler::ScaleUpInfo& growth :
       clusterautoscaler::plan_scale_up(snapshot, nodepools::sort_into_sets(cluster, still_unschedulable), random_)
           .growth) {
    orders.push_back({&editable(*growth.group), growth.nodes});
  }
  return orders;
}

void Rebalancer::evict(const Work& work) {
  const Cluster& cluster = context_.cluster;
  for (const MovePlan::Move& move : work.plan.moves) {
    const bool has_place = move.need == MoveNeed::kNothing || move.need == MoveNeed::kTime;
    if (has_place && move.group != nullptr) {
      expect_returns(editable(*move.group), work.plan.proven_at != kNever ? work.plan.proven_at : cluster.now());
    }
  }
  if (work.plan.is_cut_short && !work.plan.moves.empty()) {
    for (nodepools::NodeGroupState& state : groups_.all()) {
      const int term = work.entry->pod_set.policy.term_of(groups_.group(state).template_node);
      if (term == work.plan.moves.back().to) expect_returns(state, cluster.now());
    }
  }
  for (const MovePlan::Move& move : begin_moves(cluster, *work.entry, work.term_counts, work.plan)) {
    if (move.group != nullptr) editable(*move.group).last_return = cluster.now();
    unanswered_[move.pod] = move_event(cluster, work.entry->pod_set, work.term_counts, move);
    writer_.send(action::Evict{move.pod}, *this);
  }
}

// The nodes that wait for returning pods are idle, and scale-down must not take them meanwhile.
void Rebalancer::expect_returns(nodepools::NodeGroupState& state, Instant from) {
  const Instant until = from + std::max(context_.options.unneeded_time, 3 * context_.options.scan_interval);
  state.expects_returns_until = std::max(state.expects_returns_until, until);
  state.removals_paused_until = std::max(state.removals_paused_until, until);
}

void Rebalancer::on_result(const Action& action, ActionResult outcome) {
  Cluster& cluster = context_.cluster;
  const PodId id = std::get<action::Evict>(action).pod;
  Event event = std::move(unanswered_.extract(id).mapped());
  const Pod* pod = cluster.get(id);
  const bool has_left = pod == nullptr || pod->is_terminating();
  if (outcome == ActionResult::kDone || (outcome == ActionResult::kUnknown && has_left))
    return cluster.record(std::move(event));
  if (has_left || !pod->is_weighted()) return;
  // A refusal may stand for good, as when two budgets select the pod; the pod set then rests. Other faults pass.
  if (outcome != ActionResult::kRefused) watch_.entry_of(*pod).misplacement_before_moves = -1;
  watch_.unreviewed_since = std::min(watch_.unreviewed_since, cluster.now());
}

}  // namespace stowage::weights
