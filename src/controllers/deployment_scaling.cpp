#include "controllers/deployment_scaling.h"

#include <algorithm>
#include <cmath>

namespace stowage::controllers {
namespace {

std::vector<WorkloadId> sets_with_replicas(const DeploymentSets& sets) {
  std::vector<WorkloadId> active = sets.all();
  std::erase_if(active, [&](WorkloadId set) { return sets[set].replicas == 0; });
  return active;
}

bool is_current_saturated(const DeploymentSets& sets) {
  const int wanted = sets.deployment().replicas;
  const WorkloadId current = sets.current();
  return current && sets[current].replicas == wanted && sets[current].status.available == wanted &&
         sets.desired_when_scaled(current) == wanted;
}

// How much a ReplicaSet has to change to keep its share of `most`.
int proportional_change(const DeploymentSets& sets, WorkloadId set, int most) {
  const int replicas = sets[set].replicas;
  if (most == 0) return -replicas;
  int most_before = sets.most_when_scaled(set).value_or(0);
  if (most_before <= 0) most_before = sets.deployment().status.replicas;
  if (most_before <= 0) return 0;
  const double share = std::min(static_cast<double>(replicas) * most / most_before, static_cast<double>(most));
  return static_cast<int>(std::lround(share)) - replicas;
}

bool scale_in_proportion(DeploymentSets& sets, std::vector<WorkloadId> active) {
  const int wanted = sets.deployment().replicas;
  const int most = wanted > 0 ? wanted + sets.max_surge() : 0;
  const int to_add = most - sets.total_replicas();
  // The largest first; of equals, the newer grows first and the older shrinks first.
  if (to_add > 0) std::reverse(active.begin(), active.end());
  std::stable_sort(active.begin(), active.end(),
                   [&](WorkloadId a, WorkloadId b) { return sets[a].replicas > sets[b].replicas; });
  std::vector<int> sizes;
  int left = to_add;
  for (const WorkloadId set : active) {
    const int share = left == 0 ? 0 : proportional_change(sets, set, most);
    const int change = to_add > 0 ? std::min(share, left) : std::max(share, left);
    sizes.push_back(sets[set].replicas + change);
    left -= change;
  }
  sizes.front() = std::max(0, sizes.front() + left);
  bool changed = false;
  for (size_t i = 0; i < active.size(); ++i) changed = sets.scale(active[i], sizes[i]) || changed;
  return changed;
}

// Takes up to `budget` replicas from the old ReplicaSets, oldest first, and from each at most `spare(set)`.
template <class Spare>
bool shrink_old_sets(DeploymentSets& sets, int budget, Spare spare) {
  bool changed = false;
  for (const WorkloadId set : sets.old()) {
    const int cut = std::min(budget, spare(sets[set]));
    if (cut <= 0) continue;
    changed = sets.scale(set, sets[set].replicas - cut);
    budget -= cut;
  }
  return changed;
}

}  // namespace

bool was_rescaled(const DeploymentSets& sets) {
  const int wanted = sets.deployment().replicas;
  return std::any_of(sets.all().begin(), sets.all().end(), [&](WorkloadId set) {
    return sets[set].replicas > 0 && sets.desired_when_scaled(set).value_or(wanted) != wanted;
  });
}

bool follow_replicas(DeploymentSets& sets) {
  const Workload& deployment = sets.deployment();
  const std::vector<WorkloadId> active = sets_with_replicas(sets);
  if (active.size() == 1) return sets.scale(active.front(), deployment.replicas);
  if (active.empty()) {
    return !sets.all().empty() && sets.scale(sets.current() ? sets.current() : sets.all().back(), deployment.replicas);
  }
  if (is_current_saturated(sets)) return empty_old_sets(sets);
  if (deployment.update.type == UpdateStrategy::Type::kRolling) return scale_in_proportion(sets, active);
  for (const WorkloadId set : active) sets.scale(set, sets[set].replicas);
  return false;
}

int allowed_current_replicas(const DeploymentSets& sets) {
  const Workload& deployment = sets.deployment();
  if (deployment.update.type != UpdateStrategy::Type::kRolling) return deployment.replicas;
  const int has = sets.current() ? sets[sets.current()].replicas : 0;
  const int room = std::max(0, deployment.replicas + sets.max_surge() - sets.total_replicas());
  return std::min(deployment.replicas, has + room);
}

bool roll_on(DeploymentSets& sets) {
  const Workload& current = sets[sets.current()];
  if (const int allowed = allowed_current_replicas(sets); allowed != current.replicas) {
    return sets.scale(sets.current(), allowed);
  }
  const int must_stay_available = sets.deployment().replicas - sets.max_unavailable();
  const int may_go = sets.total_replicas() - must_stay_available - (current.replicas - current.status.available);
  if (may_go <= 0) return false;
  // Pods that are not available cost nothing to lose, and must not hold up their own replacement.
  const bool lost_unhealthy =
      shrink_old_sets(sets, may_go, [](const Workload& set) { return set.replicas - set.status.available; });
  const int surplus = sets.total(&WorkloadStatus::available) - must_stay_available;
  return shrink_old_sets(sets, surplus, [](const Workload& set) { return set.replicas; }) || lost_unhealthy;
}

bool empty_old_sets(DeploymentSets& sets) {
  return shrink_old_sets(sets, sets.total_replicas(), [](const Workload& set) { return set.replicas; });
}

}  // namespace stowage::controllers
