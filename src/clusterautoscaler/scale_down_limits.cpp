#include "clusterautoscaler/scale_down_limits.h"

namespace stowage::clusterautoscaler {

int ScaleDownLimits::left_in(const nodepools::NodeGroupState& state) const {
  // Nodes on their way may yet fail, so they do not make up a minimum.
  return std::min(groups_.target(state), state.registered()) - taken_[&state - groups_.all().data()];
}

nodepools::UnremovableReason ScaleDownLimits::objection(const nodepools::NodeGroupState& state) const {
  int left_in_pool = 0;
  for (const nodepools::NodeGroupState& other : groups_.all())
    left_in_pool += other.pool == state.pool ? left_in(other) : 0;
  const NodeGroup& group = groups_.group(state);
  if (left_in(state) <= group.min_nodes || left_in_pool <= groups_.pool(state).total_min_nodes) {
    return nodepools::UnremovableReason::kNodeGroupMinSizeReached;
  }
  return totals_.can_spare(group.template_node) ? nodepools::UnremovableReason::kNone
                                                : nodepools::UnremovableReason::kMinimalResourceLimitExceeded;
}

void ScaleDownLimits::take(const nodepools::NodeGroupState& state) {
  ++taken_[&state - groups_.all().data()];
  totals_.count(groups_.group(state).template_node, -1);
}

}  // namespace stowage::clusterautoscaler
