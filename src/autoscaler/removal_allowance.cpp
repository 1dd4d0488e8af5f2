#include "autoscaler/removal_allowance.h"

namespace stowage {

int RemovalAllowance::left_in(const GroupState& state) const {
  // Nodes on their way may yet fail, so they do not make up a minimum.
  return std::min(groups_.target(state), state.registered()) - taken_[&state - groups_.all().data()];
}

KeepReason RemovalAllowance::objection(const GroupState& state) const {
  int left_in_pool = 0;
  for (const GroupState& other : groups_.all()) left_in_pool += other.pool == state.pool ? left_in(other) : 0;
  const NodeGroup& group = groups_.group(state);
  if (left_in(state) <= group.min_nodes || left_in_pool <= groups_.pool(state).total_min_nodes) {
    return KeepReason::kNodeGroupMinSizeReached;
  }
  return totals_.can_spare(group.sample) ? KeepReason::kNone : KeepReason::kMinimalResourceLimitExceeded;
}

void RemovalAllowance::take(const GroupState& state) {
  ++taken_[&state - groups_.all().data()];
  totals_.count(groups_.group(state).sample, -1);
}

}  // namespace stowage
