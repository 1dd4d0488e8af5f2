#include "autoscaler/weights/mover.h"

#include <algorithm>

#include "autoscaler/scale_up.h"
#include "autoscaler/weights/move_pacing.h"
#include "autoscaler/weights/trust.h"
#include "base/format.h"

namespace stowage {
namespace {

using MoveNeed = MovePlan::Move::Need;

}  // namespace

Wakeup Mover::wakeup() const {
  if (!unanswered_.empty()) return {};
  Wakeup next = timers_;
  if (watch_.unreviewed_since != kNever) {
    next.work = std::min(next.work, watch_.unreviewed_since + context_.options.scan_interval);
  }
  return next;
}

void Mover::reconcile() {
  Cluster& cluster = context_.cluster;
  groups_.refresh();
  update_trust(context_, groups_);
  watch_.forget_empty_families();
  timers_ = {};
  std::vector<Work> works;
  for (FamilyWatch::Entry& entry : watch_.all()) {
    if (entry.may_be_misplaced) works.push_back({&entry, Census(cluster, entry.family)});
  }
  const std::vector<Order> orders = plan(works);

  for (const Order& order : orders) {
    const std::string_view purpose = is_in_doubt(groups_, *order.group) ? "to see whether it has capacity again"
                                                                        : "for pods that are to be moved there";
    cluster.record(weights_event({Symbol("NodePool"), {}, groups_.pool(*order.group).meta.name.str()}, "WeightsScaleUp",
                                 fmt::format("Asking group {} for {}, {}", groups_.group(*order.group).name,
                                             counted(order.nodes, "node"), purpose)));
    resizer_.grow(*order.group, order.nodes);
  }
  watch_.has_misplaced_pods = false;
  for (const Work& work : works) {
    work.entry->may_be_misplaced = work.plan.is_misplaced;
    watch_.has_misplaced_pods |= work.plan.is_misplaced;
    timers_.work = std::min(timers_.work, work.plan.proven_at);
    evict(work);
  }
  if (watch_.has_misplaced_pods) timers_.include({.periodic = next_change_of_trust(context_, groups_)});
  watch_.unreviewed_since = kNever;
}

std::vector<Mover::Order> Mover::plan(std::vector<Work>& works) {
  std::optional<Prospects> prospects;
  const std::function<Prospects&()> on_demand = [&]() -> Prospects& {
    return prospects ? *prospects : prospects.emplace(context_, groups_);
  };
  for (Work& work : works) {
    work.plan = plan_moves(context_, groups_, work.entry->family, work.census, on_demand, MovePlan::Extent::kNextMoves);
    const Instant rested = rests_until(*work.entry, work.census, work.plan, context_.cluster.now());
    if (rested <= context_.cluster.now()) continue;
    work.plan.moves.clear();
    timers_.periodic = std::min(timers_.periodic, rested);
  }
  return prospects ? nodes_for(works) : std::vector<Order>{};
}

// One scale-up decision, for the pods that the plans have left on no node; and one node for each group to probe.
std::vector<Mover::Order> Mover::nodes_for(std::span<const Work> works) {
  Cluster& cluster = context_.cluster;
  std::vector<Order> orders;
  std::vector<PodId> homeless;
  for (const Work& work : works) {
    for (const MovePlan::Move& move : work.plan.moves) {
      if (move.need == MoveNeed::kProbe && std::ranges::find(orders, move.group, &Order::group) == orders.end()) {
        orders.push_back({&editable(*move.group), 1});
      }
      if (move.need != MoveNeed::kNode) continue;
      cluster.update(move.pod, [&](Pod& pod) { pod.route = move.route; });
      homeless.push_back(move.pod);
    }
  }
  // Their limits are reckoned one request at a time.
  if (!orders.empty()) return {orders.front()};
  if (homeless.empty()) return {};
  Outlook outlook(context_, groups_, {});
  for (const Growth& growth : plan_scale_up(outlook, sort_into_sets(cluster, homeless), random_).growth) {
    orders.push_back({&editable(*growth.group), growth.nodes});
  }
  return orders;
}

void Mover::evict(const Work& work) {
  const Cluster& cluster = context_.cluster;
  for (const MovePlan::Move& move : work.plan.moves) {
    const bool has_seat = move.need == MoveNeed::kNothing || move.need == MoveNeed::kTime;
    if (has_seat && move.group != nullptr) {
      expect_returns(editable(*move.group), work.plan.proven_at != kNever ? work.plan.proven_at : cluster.now());
    }
  }
  if (work.plan.is_cut_short && !work.plan.moves.empty()) {
    for (GroupState& state : groups_.all()) {
      const int lane = work.entry->family.policy.lane_of(groups_.group(state).sample);
      if (lane == work.plan.moves.back().to) expect_returns(state, cluster.now());
    }
  }
  for (const MovePlan::Move& move : begin_moves(cluster, *work.entry, work.census, work.plan)) {
    if (move.group != nullptr) editable(*move.group).last_return = cluster.now();
    unanswered_[move.pod] = move_event(cluster, work.entry->family, work.census, move);
    port_.send(intent::Evict{move.pod}, *this);
  }
}

// The nodes that wait for returning pods are idle, and scale-down must not take them meanwhile.
void Mover::expect_returns(GroupState& state, Instant from) {
  const Instant until = from + std::max(context_.options.unneeded_time, 3 * context_.options.scan_interval);
  state.expects_returns_until = std::max(state.expects_returns_until, until);
  state.removals_paused_until = std::max(state.removals_paused_until, until);
}

void Mover::on_outcome(const Intent& intent, Outcome outcome) {
  Cluster& cluster = context_.cluster;
  const PodId id = std::get<intent::Evict>(intent).pod;
  Event event = std::move(unanswered_.extract(id).mapped());
  const Pod* pod = cluster.get(id);
  const bool has_left = pod == nullptr || pod->is_terminating();
  if (outcome == Outcome::kDone || (outcome == Outcome::kUnknown && has_left)) return cluster.record(std::move(event));
  if (has_left || !pod->is_weighted()) return;
  // A refusal may stand for good, as when two budgets select the pod; the family then rests. Other faults pass.
  if (outcome != Outcome::kRefused) watch_.entry_of(*pod).misplacement_before_moves = -1;
  watch_.unreviewed_since = std::min(watch_.unreviewed_since, cluster.now());
}

}  // namespace stowage
