#include "cloud/cloud_steps.h"

#include <algorithm>

namespace stowage {
namespace {

bool is_staying(const CloudMachine& machine) { return machine.state != CloudMachine::State::kLeaving; }
// The cloud's word counts too, since our watch of the nodes may be behind.
bool has_registered(const CloudMachine& machine) { return machine.node || !machine.node_name.empty(); }

int count_registered(const CloudGroup& group) {
  return static_cast<int>(std::ranges::count_if(
      group.machines, [](const CloudMachine& machine) { return is_staying(machine) && has_registered(machine); }));
}

}  // namespace

int unfilled_target(const CloudGroup& group) { return std::max(group.target - count_registered(group), 0); }

bool is_failed_launch(const CloudMachine& machine) {
  return machine.state == CloudMachine::State::kFailed && !has_registered(machine);
}

StepOrOutcome plan_growth(const CloudGroup& group, int count, int wanted) {
  count = std::min(count, wanted - group.target);
  if (count <= 0) return Outcome::kDone;
  if (count > group.max_nodes - group.target) return Outcome::kRefused;
  return CloudStep{.delta = count};
}

StepOrOutcome plan_withdrawal(const CloudGroup& group, int count, int wanted) {
  count = std::min(count, group.target - wanted);
  if (count <= 0) return Outcome::kDone;
  count = std::min({count, unfilled_target(group), group.target - group.min_nodes});
  if (count <= 0) return Outcome::kRefused;

  CloudStep step{.delta = -count};
  const auto take = [&](CloudMachine::State state) {
    for (const CloudMachine& machine : group.machines) {
      if (count <= 0 || machine.state != state || has_registered(machine)) continue;
      step.machines.push_back(machine);
      --count;
    }
  };
  take(CloudMachine::State::kFailed);
  count -= std::max(group.target - static_cast<int>(std::ranges::count_if(group.machines, is_staying)), 0);
  take(CloudMachine::State::kWanted);
  return step;
}

StepOrOutcome plan_deletion(const CloudGroup& group, NodeId node, int min_nodes) {
  const auto machine = std::ranges::find(group.machines, node, &CloudMachine::node);
  if (machine == group.machines.end()) return Outcome::kGone;
  if (!is_staying(*machine)) return Outcome::kDone;
  // The cloud is about to delete some node already, and it may be this one.
  if (count_registered(group) > group.target) return Outcome::kConflict;
  if (group.target <= std::max(min_nodes, group.min_nodes)) return Outcome::kRefused;
  return CloudStep{-1, {*machine}};
}

}  // namespace stowage
