#pragma once

#include <span>
#include <variant>

#include "cloudprovider/cloud_client.h"

// Plans what is left to do of a request, given the cloud's own record of the group with its nodes linked.
namespace stowage::cloudprovider {

// A result if there is no step to take. kConflict: not now.
using StepOrResult = std::variant<CloudStep, ActionResult>;

// `wanted` is the target that the request was meant to lead to. What the cloud has done of it is not done again.
StepOrResult plan_growth(const CloudGroup& group, int count, int wanted);
// Failed launches go first, then the overdue machines that still have not registered, then requests without a machine.
StepOrResult plan_withdrawal(const CloudGroup& group, int count, int wanted, std::span<const std::string> overdue);
// Of a zeroOrMaxNodeScaling group, these two take every machine or none.
StepOrResult plan_deletion(const CloudGroup& group, NodeId node, int min_nodes);

// The part of the target that a withdrawal may take: no registered machine stands for it.
int unfilled_target(const CloudGroup& group);
bool is_failed_launch(const CloudMachine& machine);
bool is_unregistered(const CloudMachine& machine);
// The cloud is about to delete some node, and has not said which.
bool has_surplus_nodes(const CloudGroup& group);

}  // namespace stowage::cloudprovider
