#include "controllers/workload_controllers.h"

#include "base/format.h"
#include "controllers/cron_job.h"
#include "controllers/deployment.h"
#include "controllers/deployment_sets.h"
#include "controllers/replica_set.h"
#include "model/well_known.h"

namespace stowage::controllers {

void PlaceholderOwners::pod_leaves(const PodChange& change) {
  const Workload* owner = context_.cluster.get(change.before.owner);
  if (owner == nullptr || is_managed(*owner) || owner->kind == WorkloadKind::kDaemonSet) return;
  if (owner->owner_state == OwnerState::kMissing || owner->meta.deleted != kNever || change.pod.mirror) return;

  // A StatefulSet's pod keeps its name, so its copy has to wait until it has gone.
  const bool keeps_name = owner->kind == WorkloadKind::kStatefulSet;
  const bool is_due = keeps_name ? change.type == Change::kRemoved : !change.before.terminating;
  if (!is_due || change.before.is_finished()) return;
  const Pod& pod = change.pod;
  replacements_[change.before.owner].push_back(
      {pod.cls, {.name = keeps_name ? pod.name : "", .ordinal = pod.ordinal, .pinned_node = pod.pinned_node}});
}

Requeue PlaceholderOwners::sync(WorkloadId id) {
  const auto found = replacements_.find(id);
  if (found == replacements_.end()) return {};
  for (std::deque<Replacement>& owed = found->second; !owed.empty(); owed.pop_front()) {
    const Replacement& next = owed.front();
    const Symbol node = next.identity.pinned_node;
    if (!node.empty() && !context_.cluster.find_node(node)) continue;
    if (!context_.factory.create(id, *next.cls, 1, next.identity)) return {};
  }
  replacements_.erase(found);
  return {};
}

void WorkloadControllers::reconcile() {
  context_.workloads.queue().run(context_.cluster.now(), [&](WorkloadId id) { return sync(id); });
}

Requeue WorkloadControllers::sync(WorkloadId id) {
  const Workload* workload = context_.cluster.get(id);
  if (workload == nullptr) {
    forget(id);
    return {};
  }
  context_.factory.forget_failure(id);
  const bool is_assumed_daemon_set =
      workload->kind == WorkloadKind::kDaemonSet && workload->owner_state == OwnerState::kAssumed && workload->pod.spec;
  if (!is_managed(*workload) && !is_assumed_daemon_set) return placeholder_owners_.sync(id);
  switch (workload->kind) {
    case WorkloadKind::kDeployment:
      return sync_deployment(context_, id);
    case WorkloadKind::kStatefulSet:
      return stateful_set(id).sync();
    case WorkloadKind::kDaemonSet:
      return daemon_sets_[id].sync();
    case WorkloadKind::kJob:
      return jobs_[id].sync();
    case WorkloadKind::kCronJob:
      return sync_cron_job(context_, id);
    default:
      return sync_replica_set(context_, id);
  }
}

void WorkloadControllers::forget(WorkloadId id) {
  if (const auto gone = stateful_sets_.extract(id)) gone.mapped().delete_claims_if_asked();
  daemon_sets_.forget(id);
  jobs_.forget(id);
  placeholder_owners_.forget(id);
}

std::optional<PodTemplate> WorkloadControllers::previous_template(WorkloadId id) {
  const Workload& workload = context_.cluster[id];
  if (!is_managed(workload)) return std::nullopt;
  if (workload.kind == WorkloadKind::kDeployment) {
    const DeploymentSets sets(context_.cluster, id);
    if (!sets.previous()) return std::nullopt;
    PodTemplate pod = sets[sets.previous()].pod;
    pod.labels.erase(known::kPodTemplateHash);
    return pod;
  }
  const RevisionHistory* revisions = nullptr;
  if (workload.kind == WorkloadKind::kStatefulSet) revisions = &stateful_set(id).revisions();
  if (workload.kind == WorkloadKind::kDaemonSet) revisions = &daemon_sets_[id].revisions();
  const RevisionHistory::Revision* previous = revisions != nullptr ? revisions->before(workload.pod) : nullptr;
  return previous != nullptr ? std::optional(previous->pod) : std::nullopt;
}

NextPod WorkloadControllers::next_pod(WorkloadId id) {
  Cluster& cluster = context_.cluster;
  const Workload& workload = cluster[id];
  if (!workload.pod.spec) {
    return {.refusal = fmt::format("the input does not tell what the pods of {} look like", workload.meta.key())};
  }
  switch (workload.kind) {
    case WorkloadKind::kDeployment: {
      DeploymentSets sets(cluster, id);
      if (!sets.current()) sets.create_current(0);
      return next_pod(sets.current());
    }
    case WorkloadKind::kStatefulSet:
      return stateful_set(id).next_pod();
    case WorkloadKind::kDaemonSet:
      return daemon_sets_[id].next_pod();
    case WorkloadKind::kJob:
      return jobs_[id].next_pod();
    case WorkloadKind::kCronJob:
      return next_pod(ensure_job_for(cluster, id, cluster.now()));
    default:
      return context_.factory.dry_run(id, workload.pod);
  }
}

}  // namespace stowage::controllers
