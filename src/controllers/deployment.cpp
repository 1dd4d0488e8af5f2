#include "controllers/deployment.h"

#include <algorithm>
#include <cmath>

#include "base/format.h"
#include "controllers/deployment_sets.h"
#include "controllers/events.h"
#include "controllers/revisions.h"
#include "controllers/status.h"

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

// The change that a ReplicaSet needs to keep its share of `max_total`.
int proportional_change(const DeploymentSets& sets, WorkloadId set, int max_total) {
  const int replicas = sets[set].replicas;
  if (max_total == 0) return -replicas;
  int max_before = sets.max_when_scaled(set).value_or(0);
  if (max_before <= 0) max_before = sets.deployment().status.replicas;
  if (max_before <= 0) return 0;
  const double share = std::min(static_cast<double>(replicas) * max_total / max_before, static_cast<double>(max_total));
  return static_cast<int>(std::lround(share)) - replicas;
}

bool scale_in_proportion(DeploymentSets& sets, std::vector<WorkloadId> active) {
  const int wanted = sets.deployment().replicas;
  const int max_total = wanted > 0 ? wanted + sets.max_surge() : 0;
  const int to_add = max_total - sets.total_replicas();
  // The largest first; of equals, the newer grows first and the older shrinks first.
  if (to_add > 0) std::reverse(active.begin(), active.end());
  std::stable_sort(active.begin(), active.end(),
                   [&](WorkloadId a, WorkloadId b) { return sets[a].replicas > sets[b].replicas; });
  std::vector<int> sizes;
  int left = to_add;
  for (const WorkloadId set : active) {
    const int share = left == 0 ? 0 : proportional_change(sets, set, max_total);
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

bool empty_old_sets(DeploymentSets& sets) {
  return shrink_old_sets(sets, sets.total_replicas(), [](const Workload& set) { return set.replicas; });
}

// isScalingEvent: the Deployment's replicas have changed since it last scaled its ReplicaSets.
bool is_scaling_event(const DeploymentSets& sets) {
  const int wanted = sets.deployment().replicas;
  return std::ranges::any_of(sets.all(), [&](WorkloadId set) {
    return sets[set].replicas > 0 && sets.desired_when_scaled(set).value_or(wanted) != wanted;
  });
}

// Follows such a change without moving a rollout on: the ReplicaSets that have pods grow or shrink in proportion.
bool scale_replica_sets(DeploymentSets& sets) {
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

// NewRSNewReplicas: the size that the current ReplicaSet may grow to now.
int allowed_current_replicas(const DeploymentSets& sets) {
  const Workload& deployment = sets.deployment();
  if (deployment.update.type != UpdateStrategy::Type::kRolling) return deployment.replicas;
  const int has = sets.current() ? sets[sets.current()].replicas : 0;
  const int headroom = std::max(0, deployment.replicas + sets.max_surge() - sets.total_replicas());
  return std::min(deployment.replicas, has + headroom);
}

// One step of a rolling update, whose ReplicaSet exists. Like the other steps, it returns whether a size changed.
bool step_rolling_update(DeploymentSets& sets) {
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

constexpr std::string_view kProgressing = "Progressing";

// Returns false if a quota refuses the ReplicaSet.
bool create_current_set(WorkloadContext& context, DeploymentSets& sets) {
  const Workload& deployment = sets.deployment();
  if (!context.cluster.all<ResourceQuota>().empty()) {
    const WorkloadId id = context.cluster.all<Workload>().find_namesake(deployment);
    const Symbol name(fmt::format("{}-{}", deployment.meta.name, template_hash(deployment.pod, 0)));
    if (const std::string error = context.factory.creation_error(id, WorkloadKind::kReplicaSet, name); !error.empty()) {
      context.factory.set_failure(id, fmt::format("Failed to create new replica set \"{}\": {}", name, error));
      record_warning(context.cluster, deployment, "ReplicaSetCreateError", *context.factory.failure(id));
      return false;
    }
  }
  sets.create_current(allowed_current_replicas(sets));
  return true;
}

bool recreate(WorkloadContext& context, DeploymentSets& sets) {
  if (empty_old_sets(sets)) return true;
  for (const WorkloadId set : sets.old()) {
    const PodTally pods = context.workloads.tally(set);
    if (pods.active + pods.terminating > 0) return false;
  }
  if (sets.current()) return sets.scale(sets.current(), sets.deployment().replicas);
  return create_current_set(context, sets);
}

// Says whether it changed anything.
bool step_deployment(WorkloadContext& context, DeploymentSets& sets) {
  const UpdateStrategy& strategy = sets.deployment().update;
  if (sets.current()) sets.promote_current();
  if ((strategy.paused || is_scaling_event(sets)) && scale_replica_sets(sets)) return true;
  if (strategy.paused) return false;
  if (strategy.type != UpdateStrategy::Type::kRolling) return recreate(context, sets);
  if (sets.current()) return step_rolling_update(sets);
  return create_current_set(context, sets);
}

WorkloadStatus count_deployment(const DeploymentSets& sets, Instant now) {
  WorkloadStatus status = sets.deployment().status;
  status.replicas = sets.total(&WorkloadStatus::replicas);
  status.ready = sets.total(&WorkloadStatus::ready);
  status.available = sets.total(&WorkloadStatus::available);
  status.updated = sets.current() ? sets[sets.current()].status.replicas : 0;

  const bool enough = status.available >= sets.deployment().replicas - sets.max_unavailable();
  set_condition(
      status,
      {Symbol("Available"), enough, Symbol(enough ? "MinimumReplicasAvailable" : "MinimumReplicasUnavailable"),
       enough ? "Deployment has minimum availability." : "Deployment does not have minimum availability."},
      now);
  const WorkloadCondition* failure = nullptr;
  for (const WorkloadId set : sets.all()) {
    if (const WorkloadCondition* own = find_condition(sets[set].status, "ReplicaFailure")) failure = own;
  }
  if (failure != nullptr) set_condition(status, {failure->type, true, failure->reason, failure->message}, now);
  if (failure == nullptr) remove_condition(status, "ReplicaFailure");
  return status;
}

bool is_rolled_out(const Workload& deployment, const WorkloadStatus& status) {
  const int wanted = deployment.replicas;
  return status.updated == wanted && status.replicas == wanted && status.available == wanted;
}

bool has_progressed(const WorkloadStatus& before, const WorkloadStatus& after) {
  return after.updated > before.updated || after.replicas - after.updated < before.replicas - before.updated ||
         after.ready > before.ready || after.available > before.available;
}

// Sets the Progressing condition, and says when the progress deadline ends.
Instant update_progress(const DeploymentSets& sets, WorkloadStatus& status, Instant now) {
  const Workload& deployment = sets.deployment();
  const auto subject = [&] {
    if (sets.current()) return fmt::format("ReplicaSet \"{}\"", sets[sets.current()].meta.name);
    return fmt::format("Deployment \"{}\"", deployment.meta.name);
  };
  const auto set = [&](bool is_true, std::string_view reason, std::string message, Instant news = kNever) {
    set_condition(status, {Symbol(kProgressing), is_true, Symbol(reason), std::move(message), kNever, news}, now);
  };
  const auto set_unknown = [&](std::string_view reason, const char* message) {
    set_condition(status,
                  {.type = Symbol(kProgressing),
                   .status = false,
                   .reason = Symbol(reason),
                   .message = message,
                   .is_unknown = true},
                  now);
  };
  const WorkloadCondition* known = find_condition(status, kProgressing);
  const Symbol reason = known != nullptr ? known->reason : Symbol{};

  if (deployment.update.paused) {
    if (reason != "ProgressDeadlineExceeded") set_unknown("DeploymentPaused", "Deployment is paused");
    return kNever;
  }
  if (reason == "NewReplicaSetAvailable" && status.replicas == status.updated) return kNever;
  if (is_rolled_out(deployment, status)) {
    set(true, "NewReplicaSetAvailable", subject() + " has successfully progressed.");
    return kNever;
  }
  if (has_progressed(deployment.status, status)) {
    set(true, "ReplicaSetUpdated", subject() + " is progressing.", now);
  } else if (reason == "DeploymentPaused") {
    set_unknown("DeploymentResumed", "Deployment is resumed");
  } else if (known == nullptr || known->updated == kNever) {
    set(true, "FoundNewReplicaSet", "Found new " + subject(), now);
  }
  known = find_condition(status, kProgressing);
  if ((!known->status && !known->is_unknown) || known->reason == "NewReplicaSetAvailable") return kNever;
  const Instant deadline = known->updated + deployment.update.progress_deadline;
  if (now < deadline) return deadline;
  set(false, "ProgressDeadlineExceeded", subject() + " has timed out progressing.");
  return kNever;
}

void set_created_condition(Cluster& cluster, WorkloadId id, const Workload& set) {
  cluster.update(id, [&](Workload& deployment) {
    set_condition(deployment.status,
                  {Symbol(kProgressing), true, Symbol("NewReplicaSetCreated"),
                   fmt::format("Created new replica set \"{}\"", set.meta.name), kNever, cluster.now()},
                  cluster.now());
  });
}

}  // namespace

Requeue sync_deployment(WorkloadContext& context, WorkloadId id) {
  Cluster& cluster = context.cluster;
  DeploymentSets sets(cluster, id);
  const auto is_stale = [&](WorkloadId set) { return context.workloads.queue().is_marked(set); };
  // Every step reads the status of the ReplicaSets, so they go first.
  if (std::ranges::any_of(sets.all(), is_stale)) return kAtOnce;
  const bool had_current = static_cast<bool>(sets.current());
  if (step_deployment(context, sets)) {
    if (!had_current && sets.current()) set_created_condition(cluster, id, sets[sets.current()]);
    return kAtOnce;
  }

  WorkloadStatus status = count_deployment(sets, cluster.now());
  const std::string* failure = context.factory.failure(id);
  if (failure != nullptr) {
    set_condition(status, {Symbol(kProgressing), false, Symbol("ReplicaSetCreateError"), *failure}, cluster.now());
  }
  const Instant deadline = failure != nullptr ? kNever : update_progress(sets, status, cluster.now());
  if (sets.deployment().update.paused || is_rolled_out(sets.deployment(), status)) sets.trim_history();
  write_status(cluster, id, std::move(status));
  // The deadline changes a condition and no more, which is no reason to keep the clock running.
  return {.periodic = deadline};
}

}  // namespace stowage::controllers
