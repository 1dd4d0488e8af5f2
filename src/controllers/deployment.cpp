#include "controllers/deployment.h"

#include <algorithm>

#include "base/format.h"
#include "controllers/deployment_scaling.h"
#include "controllers/status.h"

namespace stowage::controllers {
namespace {

constexpr std::string_view kProgressing = "Progressing";

bool recreate(Context& context, DeploymentSets& sets) {
  if (empty_old_sets(sets)) return true;
  for (const WorkloadId set : sets.old()) {
    const PodTally pods = context.workloads.tally(set);
    if (pods.active + pods.terminating > 0) return false;
  }
  if (sets.current()) return sets.scale(sets.current(), sets.deployment().replicas);
  sets.create_current(sets.deployment().replicas);
  return true;
}

// Says whether it changed anything.
bool step_deployment(Context& context, DeploymentSets& sets) {
  const UpdateStrategy& strategy = sets.deployment().update;
  if (sets.current()) sets.promote_current();
  if ((strategy.paused || was_rescaled(sets)) && follow_replicas(sets)) return true;
  if (strategy.paused) return false;
  if (strategy.type != UpdateStrategy::Type::kRolling) return recreate(context, sets);
  if (sets.current()) return roll_on(sets);
  sets.create_current(allowed_current_replicas(sets));
  return true;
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
Instant judge_progress(const DeploymentSets& sets, WorkloadStatus& status, Instant now) {
  const Workload& deployment = sets.deployment();
  const auto subject = [&] {
    if (sets.current()) return fmt::format("ReplicaSet \"{}\"", sets[sets.current()].meta.name);
    return fmt::format("Deployment \"{}\"", deployment.meta.name);
  };
  const auto set = [&](bool holds, std::string_view reason, std::string message, Instant news = kNever) {
    set_condition(status, {Symbol(kProgressing), holds, Symbol(reason), std::move(message), kNever, news}, now);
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

void note_new_set(Cluster& cluster, WorkloadId id, const Workload& set) {
  cluster.update(id, [&](Workload& deployment) {
    set_condition(deployment.status,
                  {Symbol(kProgressing), true, Symbol("NewReplicaSetCreated"),
                   fmt::format("Created new replica set \"{}\"", set.meta.name), kNever, cluster.now()},
                  cluster.now());
  });
}

}  // namespace

Requeue sync_deployment(Context& context, WorkloadId id) {
  Cluster& cluster = context.cluster;
  DeploymentSets sets(cluster, id);
  const auto is_stale = [&](WorkloadId set) { return context.workloads.queue().is_marked(set); };
  // Every step reads the status of the ReplicaSets, so they go first.
  if (std::any_of(sets.all().begin(), sets.all().end(), is_stale)) return kAtOnce;
  const bool had_current = static_cast<bool>(sets.current());
  if (step_deployment(context, sets)) {
    if (!had_current && sets.current()) note_new_set(cluster, id, sets[sets.current()]);
    return kAtOnce;
  }

  WorkloadStatus status = count_deployment(sets, cluster.now());
  const Instant deadline = judge_progress(sets, status, cluster.now());
  if (sets.deployment().update.paused || is_rolled_out(sets.deployment(), status)) sets.trim_history();
  write_status(cluster, id, std::move(status));
  // The deadline changes a condition and no more, which is no reason to keep the clock running.
  return {.periodic = deadline};
}

}  // namespace stowage::controllers
