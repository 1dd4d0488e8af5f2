#include "autoscaler/weights/move_plan.h"

#include <algorithm>

#include "autoscaler/removal_rules.h"
#include "autoscaler/weights/deletion_costs.h"
#include "autoscaler/weights/lanes.h"
#include "autoscaler/weights/move_rules.h"
#include "autoscaler/weights/trust.h"
#include "base/format.h"

namespace stowage {
namespace {

constexpr size_t kFewestPlannedMoves = 32;

// Each move is tried the way that the router will route its replacement, so that the replacement goes where it is
// meant.
class MovePlanner {
 public:
  MovePlanner(const ScalingContext& context, const NodeGroups& groups, const Family& family, const Census& census,
              const std::function<Prospects&()>& prospects, MovePlan::Extent extent)
      : context_(context),
        cluster_(context.cluster),
        groups_(groups),
        family_(family),
        policy_(family.policy),
        census_(census),
        prospects_(prospects),
        standing_(context, groups),
        enough_(extent == MovePlan::Extent::kWhole ? SIZE_MAX
                                                   : kFewestPlannedMoves + moving_limit(cluster_, family, census)) {}

  MovePlan make() {
    policy_.mode == WeightMode::kRatio ? plan_ratio() : plan_order();
    return std::move(plan_);
  }

 private:
  using Need = MovePlan::Move::Need;
  using Room = Prospects::Room;

  // While there is room for more moves than can be made at once, the rest need not be tried yet.
  bool has_enough() {
    plan_.is_cut_short = plan_.moves.size() >= enough_ && !is_held_up_;
    return plan_.is_cut_short;
  }

  // False if the family as a whole has to stay as it is.
  bool begin() {
    plan_.is_misplaced = true;
    plan_.obstacle = why_family_stays(cluster_, family_, census_);
    if (!plan_.obstacle.empty()) return false;
    lanes_.emplace(context_, groups_, policy_);
    for (const auto& [pod, cost] : deletion_costs(cluster_, family_, census_, standing_)) costs_[pod] = cost;
    return true;
  }

  // Those that may be moved, the one that a scale-in would take first at the back.
  std::vector<PodId> movable(std::vector<PodId> pods) {
    std::erase_if(pods, [&](PodId id) {
      std::string why = why_pod_stays(context_, census_, cluster_[id]);
      const bool stays = !why.empty();
      if (stays && plan_.obstacle.empty()) plan_.obstacle = std::move(why);
      return stays;
    });
    std::vector<std::tuple<int32_t, int64_t, uint32_t, PodId>> ranks;
    ranks.reserve(pods.size());
    for (const PodId id : pods)
      ranks.emplace_back(cluster_[id].ordinal, -int64_t{costs_.at(id)}, cluster_[id].serial, id);
    std::ranges::sort(ranks);
    std::ranges::transform(ranks, pods.begin(), [](const auto& rank) { return std::get<PodId>(rank); });
    return pods;
  }

  void plan_ratio() {
    const Shares& shares = family_.shares;
    std::vector<int> counts = census_.counts();
    if (shares.are_held_by(counts)) return;
    for (int lane = 0; lane <= policy_.last_lane(); ++lane) {
      for (int nth = 0; nth < counts[lane]; ++nth) plan_.misplacement += shares.place(lane, nth);
    }
    if (!begin()) return;
    std::vector<std::vector<PodId>> sources;
    for (const std::vector<PodId>& pods : census_.placed) sources.push_back(movable(pods));

    std::vector<int> ranked;
    while (!shares.are_held_by(counts) && !has_enough()) {
      int from = -1;
      const auto last_place = [&](int lane) { return shares.place(lane, counts[lane] - 1); };
      for (int lane = 0; lane <= policy_.last_lane(); ++lane) {
        if (!sources[lane].empty() && (from < 0 || last_place(lane) > last_place(from))) from = lane;
      }
      if (from < 0) return;
      std::vector<LaneStep> steps;
      shares.rank_by_next_place(counts, ranked);
      for (const int lane : ranked) {
        if (shares.place(lane, counts[lane]) > last_place(from)) break;
        steps.insert(steps.end(), {lanes_->room_in(lane), lanes_->new_room_in(lane)});
      }
      if (steps.empty()) return;
      if (const std::optional<int> to = try_move(sources[from].back(), from, steps)) {
        --counts[from];
        ++counts[*to];
      }
      sources[from].pop_back();
    }
  }

  void plan_order() {
    std::vector<std::vector<PodId>> unpaid(census_.placed.size());
    std::vector<std::vector<PodId>> paid(census_.placed.size());
    for (int lane = 1; lane <= policy_.last_lane(); ++lane) {
      for (const PodId id : census_.placed[lane]) {
        const NodeId node = cluster_[id].node;
        const int tier = standing_.tier_of(policy_, lane, node);
        (tier == lane ? paid : unpaid)[lane].push_back(id);
        plan_.misplacement += tier == lane ? lane : lane * (policy_.last_lane() + 1);
      }
    }
    const auto is_empty = [](const std::vector<PodId>& pods) { return pods.empty(); };
    const bool has_unpaid = !std::ranges::all_of(unpaid, is_empty);
    const bool may_move_paid = !std::ranges::all_of(paid, is_empty) && heaviest_lane_is_at_minimum();
    if ((!has_unpaid && !may_move_paid) || !begin()) return;

    for (int lane = policy_.last_lane(); lane > 0; --lane) {
      std::vector<LaneStep> steps = lanes_->order_steps();
      std::erase_if(steps, [&](const LaneStep& step) { return step.lane >= lane; });
      std::vector<PodId> pods = movable(unpaid[lane]);
      if (lane < policy_.last_lane()) leave_out_those_for_the_minimum(pods, lane);
      for (auto pod = pods.rbegin(); pod != pods.rend() && !has_enough(); ++pod) try_move(*pod, lane, steps);
    }
    for (int lane = policy_.last_lane() - 1; lane > 0 && may_move_paid; --lane) {
      std::vector<LaneStep> steps;
      steps.reserve(lane);
      for (int heavier = 0; heavier < lane; ++heavier) steps.push_back(lanes_->paid_room_in(heavier));
      const std::vector<PodId> pods = movable(paid[lane]);
      for (auto pod = pods.rbegin(); pod != pods.rend() && !has_enough(); ++pod) try_move(*pod, lane, steps);
    }
    // Pods that fill a minimum are where they should be, unless a heavier minimum has room.
    if (!has_unpaid && plan_.moves.empty()) plan_ = {};
  }

  // While the heaviest lane is above its minimum, a pod that left a paid node might land on one that is not.
  bool heaviest_lane_is_at_minimum() const {
    if (!context_.options.resizes_pools) return true;
    return std::ranges::none_of(groups_.all(), [&](const GroupState& state) {
      return policy_.lane_of(groups_.group(state).sample) == 0 && !is_at_minimum(groups_.pool(state), state.index);
    });
  }

  // The pods that fit in room that is paid for stay for scale-down to move, with their nodes.
  void leave_out_those_for_the_minimum(std::vector<PodId>& pods, int lane) {
    const Route* route = lanes_->no_heavier_than(lane);
    const PodClass* without_room = nullptr;
    std::erase_if(pods, [&](PodId pod) {
      if (cluster_[pod].cls == without_room || !standing_.holds_only_ordered_pods(cluster_[pod].node)) return false;
      Prospects& prospects = prospects_();
      const NodeId home = prospects.lift(pod);
      if (prospects.seat(pod, route, Room::kPaidFor)) return true;
      prospects.put(pod, home);
      without_room = cluster_[pod].cls;
      return false;
    });
  }

  // The lane that it will go to.
  std::optional<int> try_move(PodId pod, int from, std::span<const LaneStep> steps) {
    Prospects& prospects = prospects_();
    const NodeId home = prospects.lift(pod);
    for (const LaneStep& step : steps) {
      MovePlan::Move move{pod, from, step.lane, is_held_up_ ? Need::kTime : Need::kNothing, step.route};
      if (step.waits ? find_new_room(move) : find_room(move)) {
        is_held_up_ = move.need != Need::kNothing;
        plan_.moves.push_back(move);
        return step.lane;
      }
      if (step.waits) note_shut_lane(move);
    }
    prospects.put(pod, home);
    return std::nullopt;
  }

  bool find_room(MovePlan::Move& move) {
    Prospects& prospects = prospects_();
    NodeId node = prospects.seat(move.pod, move.route, Room::kProven);
    if (!node && (node = prospects.seat(move.pod, move.route, Room::kNow))) {
      move.need = Need::kTime;
      plan_.proven_at = std::min(plan_.proven_at, takes_returns_at(groups_, node, cluster_[node]));
    }
    if (node) move.group = prospects.group_of(node);
    return static_cast<bool>(node);
  }

  bool find_new_room(MovePlan::Move& move) {
    Prospects& prospects = prospects_();
    const NodeId coming = prospects.seat(move.pod, move.route, Room::kComing);
    move.need = coming ? Need::kTime : Need::kNode;
    move.group = coming ? prospects.group_of(coming) : prospects.group_to_grow(move.pod, move.route);
    return move.group != nullptr;
  }

  // One node at a time finds out whether a lane in doubt has capacity again.
  void note_shut_lane(MovePlan::Move move) {
    if (!shut_lanes_.insert(move.to).second) return;
    const std::vector<const GroupState*> groups = lanes_->groups_of(move.to);
    const auto is_probing = [&](const GroupState* state) {
      return is_in_doubt(groups_, *state) && (groups_.upcoming(*state) > 0 || groups_.group(*state).failed > 0);
    };
    move.need = Need::kProbe;
    move.group = prospects_().group_to_grow(move.pod, lanes_->room_in(move.to).route);
    if (move.group != nullptr && is_in_doubt(groups_, *move.group) && std::ranges::none_of(groups, is_probing)) {
      plan_.moves.push_back(move);
    }
    if (!plan_.obstacle.empty()) return;
    const std::string why = lanes_->why_shut(move.to);
    plan_.obstacle = fmt::format("{} has no room ({})", policy_.lane_name(move.to),
                                 why.empty() ? "a new node would not take these pods" : why);
  }

  const ScalingContext& context_;
  const Cluster& cluster_;
  const NodeGroups& groups_;
  const Family& family_;
  const WeightPolicy& policy_;
  const Census& census_;
  const std::function<Prospects&()>& prospects_;
  Standing standing_;
  size_t enough_;
  std::optional<Lanes> lanes_;
  absl::flat_hash_map<PodId, int32_t> costs_;
  absl::flat_hash_set<int> shut_lanes_;
  bool is_held_up_ = false;
  MovePlan plan_;
};

}  // namespace

MovePlan plan_moves(const ScalingContext& context, const NodeGroups& groups, const Family& family, const Census& census,
                    const std::function<Prospects&()>& prospects, MovePlan::Extent extent) {
  return MovePlanner(context, groups, family, census, prospects, extent).make();
}

}  // namespace stowage
