#pragma once

#include "controllers/deployment_sets.h"

// The arithmetic of a Deployment. Each step says whether it changed the size of a ReplicaSet.
namespace stowage::controllers {

// Whether the Deployment's replicas have changed since it last scaled its ReplicaSets.
bool was_rescaled(const DeploymentSets& sets);
// Follows such a change without moving a rollout on: the ReplicaSets that have pods grow or shrink in proportion.
bool follow_replicas(DeploymentSets& sets);

// What the current ReplicaSet may grow to now.
int allowed_current_replicas(const DeploymentSets& sets);
// One step of a rolling update, whose ReplicaSet exists.
bool roll_on(DeploymentSets& sets);
bool empty_old_sets(DeploymentSets& sets);

}  // namespace stowage::controllers
