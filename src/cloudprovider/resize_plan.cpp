#include "cloudprovider/resize_plan.h"

#include <algorithm>

namespace stowage::cloudprovider {
namespace {

bool is_staying(const CloudMachine& machine) { return machine.state != CloudMachine::State::kLeaving; }
// The cloud's word counts too, since our watch of the nodes may be behind.
bool has_registered(const CloudMachine& machine) { return machine.node || !machine.node_name.empty(); }

int count_registered(const CloudGroup& group) {
  return static_cast<int>(std::ranges::count_if(
      group.machines, [](const CloudMachine& machine) { return is_staying(machine) && has_registered(machine); }));
}

StepOrResult plan_emptying(const CloudGroup& group, int min_nodes) {
  if (min_nodes > 0) return ActionResult::kRefused;
  CloudStep step{.delta = -group.target};
  std::ranges::copy_if(group.machines, std::back_inserter(step.machines), is_staying);
  if (std::ssize(step.machines) > group.target) return ActionResult::kConflict;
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

StepOrResult plan_growth(const CloudGroup& group, int count, int wanted) {
  count = std::min(count, wanted - group.target);
  if (count <= 0) return ActionResult::kDone;
  if (group.options.zero_or_max_node_scaling && group.target + count != group.max_nodes) return ActionResult::kRefused;
  if (count > group.max_nodes - group.target) return ActionResult::kRefused;
  return CloudStep{.delta = count};
}

StepOrResult plan_withdrawal(const CloudGroup& group, int count, int wanted, std::span<const std::string> overdue) {
  count = std::min(count, group.target - wanted);
  if (count <= 0) return ActionResult::kDone;
  count = std::min({count, unfilled_target(group), group.target - group.min_nodes});
  if (count <= 0) return ActionResult::kRefused;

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
  if (step.delta == 0) return ActionResult::kRefused;
  if (!group.options.zero_or_max_node_scaling) return step;
  return count_registered(group) > 0 ? ActionResult::kRefused : plan_emptying(group, group.min_nodes);
}

StepOrResult plan_deletion(const CloudGroup& group, NodeId node, int min_nodes) {
  const auto machine = std::ranges::find(group.machines, node, &CloudMachine::node);
  if (machine == group.machines.end()) return ActionResult::kGone;
  if (!is_staying(*machine)) return ActionResult::kDone;
  if (has_surplus_nodes(group)) return ActionResult::kConflict;
  if (group.options.zero_or_max_node_scaling) return plan_emptying(group, std::max(min_nodes, group.min_nodes));
  if (group.target <= std::max(min_nodes, group.min_nodes)) return ActionResult::kRefused;
  return CloudStep{-1, {*machine}};
}

}  // namespace stowage::cloudprovider
