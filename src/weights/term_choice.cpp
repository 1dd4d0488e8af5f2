#include "weights/term_choice.h"

#include <algorithm>

namespace stowage::weights {
namespace {

class TermChoices {
 public:
  TermChoices(const nodepools::ScalingContext& context, PlacementSimulator& simulator, const WeightedPodSet& pod_set,
              const TermTargets& targets, std::optional<int> drained_term)
      : cluster_(context.cluster), simulator_(simulator), pod_set_(pod_set), targets_(targets) {
    if (pod_set.policy.mode == WeightMode::kRatio) {
      counts_ = TermCounts(cluster_, pod_set).counts();
      return;
    }
    steps_ = targets.order_steps();
    const auto first_wait = std::ranges::find(steps_, true, &PlacementAttempt::waits) - steps_.begin();
    for (int term = drained_term.value_or(0); term > 0; --term) {
      steps_.insert(steps_.begin() + first_wait, targets.room_in(term));
    }
  }

  TermChoice choose(PodId pod) {
    const bool is_ratio = pod_set_.policy.mode == WeightMode::kRatio;
    if (is_ratio) list_ratio_steps();
    const int due_term = steps_.front().term;
    const bool is_overdue = cluster_.now() >= cluster_[pod].created + pod_set_.policy.max_wait;
    auto step =
        is_overdue ? first_that_works(pod, [](const PlacementAttempt& one) { return !one.waits; }) : steps_.end();
    if (step == steps_.end()) step = first_that_works(pod, [](const PlacementAttempt&) { return true; });
    if (step == steps_.end()) return {pod, targets_.anywhere(), due_term, due_term};
    if (is_ratio) ++counts_[step->term];
    // Under an order, room that is paid for comes before new nodes, and is no overflow.
    const bool is_as_meant = !is_ratio && step < std::ranges::find(steps_, true, &PlacementAttempt::waits);
    return {pod, step->restriction, step->term, is_as_meant ? step->term : due_term, step->waits};
  }

 private:
  void list_ratio_steps() {
    pod_set_.shares.rank_by_next_place(counts_, ranked_);
    ranked_.push_back(pod_set_.policy.last_term());
    steps_.clear();
    for (const int term : ranked_) steps_.insert(steps_.end(), {targets_.room_in(term), targets_.new_room_in(term)});
  }

  template <class Allowed>
  std::vector<PlacementAttempt>::iterator first_that_works(PodId pod, Allowed&& allowed) {
    using Room = PlacementSimulator::Room;
    return std::ranges::find_if(steps_, [&](const PlacementAttempt& step) {
      if (!allowed(step)) return false;
      if (!step.waits) return static_cast<bool>(simulator_.place(pod, step.restriction, Room::kNow));
      // How many pods a group can still take shows once the autoscaler has grown it, and the rest overflow then.
      return simulator_.place(pod, step.restriction, Room::kComing) ||
             simulator_.group_to_grow(pod, step.restriction) != nullptr ||
             simulator_.place(pod, step.restriction, Room::kBeingFreed);
    });
  }

  const Cluster& cluster_;
  PlacementSimulator& simulator_;
  const WeightedPodSet& pod_set_;
  const TermTargets& targets_;
  std::vector<int> counts_;
  std::vector<int> ranked_;
  std::vector<PlacementAttempt> steps_;
};

}  // namespace

std::vector<TermChoice> choose_restrictions(const nodepools::ScalingContext& context, PlacementSimulator& simulator,
                                            const WeightedPodSet& pod_set, const TermTargets& targets,
                                            std::span<const PodId> pods, std::optional<int> drained_term) {
  TermChoices chooser(context, simulator, pod_set, targets, drained_term);
  std::vector<TermChoice> choices;
  choices.reserve(pods.size());
  for (const PodId pod : pods) choices.push_back(chooser.choose(pod));
  return choices;
}

}  // namespace stowage::weights
