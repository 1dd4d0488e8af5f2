#include "live/steer/term_chooser.h"

namespace stowage::live {

TermChooser::TermChooser(const SteeringContext& context, Prospects& prospects, const Family& family)
    : context_(context),
      prospects_(prospects),
      family_(family),
      lanes_(context.scaling, context.groups, family.policy),
      counts_(Census(context.scaling.cluster, family).counts()) {}

bool TermChooser::works(PodId pod, const LaneStep& step) {
  if (!step.waits) return static_cast<bool>(prospects_.seat(pod, step.route, Prospects::Room::kNow));
  if (prospects_.seat(pod, step.route, Prospects::Room::kComing)) return true;
  if (context_.shortages.is_in_doubt(family_.policy, step.lane)) return false;
  return lanes_.groups_of(step.lane).empty() || prospects_.group_to_grow(pod, step.route) != nullptr ||
         prospects_.seat(pod, step.route, Prospects::Room::kBeingFreed);
}

bool TermChooser::keep_in(PodId pod, int lane) {
  ++counts_[lane];
  return works(pod, lanes_.room_in(lane)) || works(pod, lanes_.new_room_in(lane));
}

std::optional<int> TermChooser::choose(PodId pod, bool may_wait) {
  std::vector<LaneStep> steps;
  if (family_.policy.mode == WeightMode::kOrder) {
    steps = lanes_.order_steps();
  } else {
    std::vector<int> ranked;
    family_.shares.rank_by_next_place(counts_, ranked);
    for (const int lane : ranked) steps.insert(steps.end(), {lanes_.room_in(lane), lanes_.new_room_in(lane)});
  }
  for (const LaneStep& step : steps) {
    if (step.lane == family_.policy.last_lane() || (step.waits && !may_wait) || !works(pod, step)) continue;
    ++counts_[step.lane];
    return step.lane;
  }
  return std::nullopt;
}

}  // namespace stowage::live
