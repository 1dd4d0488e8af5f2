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

StepOrOutcome plan_emptying(const CloudGroup& group, int min_nodes) {
  if (min_nodes > 0) return Outcome::kRefused;
  CloudStep step{.delta = -group.target};
  std::ranges::copy_if(group.machines, std::back_inserter(step.machines), is_staying);
  if (std::ssize(step.machines) > group.target) return Outcome::kConflict;
  return step;
}

}  // namespace

int unfilled_target(const CloudGroup& group) { return std::max(group.target - count_registered(group), 0); }

bool is_failed_launch(const CloudMachine& machine) {
  return machine.state == CloudMachine::State::kFailed && !has_registered(machine);
}

bool is_unregistered(const CloudMachine& machine) {
  return machine.state == CloudMachine::State::kWanted && !has_registered(machine);
}

bool has_surplus_nodes(const CloudGroup& group) { return count_registered(group) > group.target; }

StepOrOutcome plan_growth(const CloudGroup& group, int count, int wanted) {
  count = std::min(count, wanted - group.target);
  if (count <= 0) return Outcome::kDone;
  if (group.options.zero_or_max_node_scaling && group.target + count != group.max_nodes) return Outcome::kRefused;
  if (count > group.max_nodes - group.target) return Outcome::kRefused;
  return CloudStep{.delta = count};
}

StepOrOutcome plan_withdrawal(const CloudGroup& group, int count, int wanted, std::span<const std::string> overdue) {
  count = std::min(count, group.target - wanted);
  if (count <= 0) return Outcome::kDone;
  count = std::min({count, unfilled_target(group), group.target - group.min_nodes});
  if (count <= 0) return Outcome::kRefused;

  CloudStep step;
  const auto take = [&](auto&& may_go) {
    for (const CloudMachine& machine : group.machines) {
      if (std::ssize(step.machines) < count && may_go(machine)) step.machines.push_back(machine);
    }
  };
  take(is_failed_launch);
  take([&](const CloudMachine& machine) {
    return is_unregistered(machine) && std::ranges::find(overdue, machine.id) != overdue.end();
  });
  const int without_machine =
      std::max(group.target - static_cast<int>(std::ranges::count_if(group.machines, is_staying)), 0);
  step.delta = -std::min(count, static_cast<int>(step.machines.size()) + without_machine);
  if (step.delta == 0) return Outcome::kRefused;
  if (!group.options.zero_or_max_node_scaling) return step;
  return count_registered(group) > 0 ? Outcome::kRefused : plan_emptying(group, group.min_nodes);
}

StepOrOutcome plan_deletion(const CloudGroup& group, NodeId node, int min_nodes) {
  const auto machine = std::ranges::find(group.machines, node, &CloudMachine::node);
  if (machine == group.machines.end()) return Outcome::kGone;
  if (!is_staying(*machine)) return Outcome::kDone;
  if (has_surplus_nodes(group)) return Outcome::kConflict;
  if (group.options.zero_or_max_node_scaling) return plan_emptying(group, std::max(min_nodes, group.min_nodes));
  if (group.target <= std::max(min_nodes, group.min_nodes)) return Outcome::kRefused;
  return CloudStep{-1, {*machine}};
}

}  // namespace stowage
