#pragma once

#include <variant>

#include "cloud/cloud_client.h"

// What is left to do of a request, given the cloud's own record of the group with its nodes linked.
namespace stowage {

// An outcome if there is no step to take. kConflict: not now.
using StepOrOutcome = std::variant<CloudStep, Outcome>;

// `wanted` is the target that the request was meant to lead to. What the cloud has done of it is not done again.
StepOrOutcome plan_growth(const CloudGroup& group, int count, int wanted);
// Failed launches go first, then requests that have no machine, then machines that never registered.
StepOrOutcome plan_withdrawal(const CloudGroup& group, int count, int wanted);
StepOrOutcome plan_deletion(const CloudGroup& group, NodeId node, int min_nodes);

// The part of the target that a withdrawal may take: no registered machine stands for it.
int unfilled_target(const CloudGroup& group);
bool is_failed_launch(const CloudMachine& machine);

}  // namespace stowage
