#include "autoscaler/weights/routing.h"

#include <algorithm>

namespace stowage {
namespace {

class RouteChooser {
 public:
  RouteChooser(const ScalingContext& context, Prospects& prospects, const Family& family, const Lanes& lanes,
               std::optional<int> drained_lane)
      : cluster_(context.cluster), prospects_(prospects), family_(family), lanes_(lanes) {
    if (family.policy.mode == WeightMode::kRatio) {
      counts_ = Census(cluster_, family).counts();
      return;
    }
    steps_ = lanes.order_steps();
    const auto first_wait = std::ranges::find(steps_, true, &LaneStep::waits) - steps_.begin();
    for (int lane = drained_lane.value_or(0); lane > 0; --lane) {
      steps_.insert(steps_.begin() + first_wait, lanes.room_in(lane));
    }
  }

  RouteChoice choose(PodId pod) {
    const bool is_ratio = family_.policy.mode == WeightMode::kRatio;
    if (is_ratio) list_ratio_steps();
    const int due_lane = steps_.front().lane;
    const bool is_overdue = cluster_.now() >= cluster_[pod].created + family_.policy.max_wait;
    auto step = is_overdue ? first_that_works(pod, [](const LaneStep& one) { return !one.waits; }) : steps_.end();
    if (step == steps_.end()) step = first_that_works(pod, [](const LaneStep&) { return true; });
    if (step == steps_.end()) return {pod, lanes_.anywhere(), due_lane, due_lane};
    if (is_ratio) ++counts_[step->lane];
    // Under an order, room that is paid for comes before new nodes, and is no overflow.
    const bool is_as_meant = !is_ratio && step < std::ranges::find(steps_, true, &LaneStep::waits);
    return {pod, step->route, step->lane, is_as_meant ? step->lane : due_lane, step->waits};
  }

 private:
  void list_ratio_steps() {
    family_.shares.rank_by_next_place(counts_, ranked_);
    ranked_.push_back(family_.policy.last_lane());
    steps_.clear();
    for (const int lane : ranked_) steps_.insert(steps_.end(), {lanes_.room_in(lane), lanes_.new_room_in(lane)});
  }

  template <class Allowed>
  std::vector<LaneStep>::iterator first_that_works(PodId pod, Allowed&& allowed) {
    using Room = Prospects::Room;
    return std::ranges::find_if(steps_, [&](const LaneStep& step) {
      if (!allowed(step)) return false;
      if (!step.waits) return static_cast<bool>(prospects_.seat(pod, step.route, Room::kNow));
      // How many pods a group can still take shows once the autoscaler has grown it, and the rest overflow then.
      return prospects_.seat(pod, step.route, Room::kComing) || prospects_.group_to_grow(pod, step.route) != nullptr ||
             prospects_.seat(pod, step.route, Room::kBeingFreed);
    });
  }

  const Cluster& cluster_;
  Prospects& prospects_;
  const Family& family_;
  const Lanes& lanes_;
  std::vector<int> counts_;
  std::vector<int> ranked_;
  std::vector<LaneStep> steps_;
};

}  // namespace

std::vector<RouteChoice> choose_routes(const ScalingContext& context, Prospects& prospects, const Family& family,
                                       const Lanes& lanes, std::span<const PodId> pods,
                                       std::optional<int> drained_lane) {
  RouteChooser chooser(context, prospects, family, lanes, drained_lane);
  std::vector<RouteChoice> choices;
  choices.reserve(pods.size());
  for (const PodId pod : pods) choices.push_back(chooser.choose(pod));
  return choices;
}

}  // namespace stowage
