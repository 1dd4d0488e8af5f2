#include "controllers/workload_controllers.h"

#include <algorithm>

#include "base/format.h"
#include "base/prefetch.h"
#include "controllers/cron_job.h"
#include "controllers/deployment.h"
#include "controllers/deployment_sets.h"
#include "controllers/gangs/kueue.h"
#include "controllers/gangs/volcano_job.h"
#include "controllers/pod_deletion.h"
#include "controllers/replica_set.h"
#include "model/well_known.h"

namespace stowage::controllers {
namespace {

// The workloads through which a custom resource runs its pods. The last is the one that grows: the newest with pods.
std::vector<WorkloadId> workloads_by_growth(const Cluster& cluster, WorkloadId owner) {
  const std::span<const WorkloadId> owned = cluster.workloads_of(owner);
  std::vector<WorkloadId> workloads(owned.begin(), owned.end());
  std::erase_if(workloads,
                [&](WorkloadId id) { return cluster[id].kind == WorkloadKind::kCustom || !is_scalable(cluster[id]); });
  std::ranges::sort(workloads, {}, [&](WorkloadId id) {
    return std::tuple(cluster[id].replicas > 0, cluster[id].meta.created, cluster[id].meta.name.view());
  });
  return workloads;
}

}  // namespace

void PlaceholderOwners::pod_leaves(const PodChange& change) {
  const Workload* owner = context_.cluster.get(change.before.owner);
  if (owner == nullptr || is_managed(*owner) || is_scaling_in_ || owner->kind == WorkloadKind::kDaemonSet) return;
  if (owner->owner_state == OwnerState::kMissing || owner->meta.deleted != kNever || change.pod.mirror) return;

  // A StatefulSet's pod keeps its name, so its copy has to wait until it has gone.
  const bool keeps_name = owner->kind == WorkloadKind::kStatefulSet;
  const bool is_due = keeps_name ? change.type == Change::kRemoved : !change.before.terminating;
  if (!is_due || change.before.is_finished()) return;
  const Pod& pod = change.pod;
  replacements_[change.before.owner].push_back(
      {pod.cls, {.name = keeps_name ? pod.name : "", .ordinal = pod.ordinal, .pinned_node = pod.pinned_node}});
}

void PlaceholderOwners::scale_pods(WorkloadId id) {
  Cluster& cluster = context_.cluster;
  const Workload& owner = cluster[id];
  int change = owner.replicas - owner.status.replicas;
  if (change == 0) return;
  std::deque<Replacement>& owed = replacements_[id];
  if (change > 0) owed.insert(owed.end(), change, {cluster.intern(owner.pod)});
  for (; change < 0 && !owed.empty(); ++change) owed.pop_back();
  if (const int surplus = std::min(-change, context_.workloads.tally(id).active); surplus > 0) {
    is_scaling_in_ = true;
    for (const PodId pod : pods_to_delete(cluster, id, surplus)) delete_pod(cluster, pod);
    is_scaling_in_ = false;
  }
  cluster.update(id, [](Workload& row) { row.status.replicas = row.replicas; });
}

// Unless its own count has changed, it follows those of its workloads.
void PlaceholderOwners::scale_workloads(WorkloadId id) {
  Cluster& cluster = context_.cluster;
  const Workload& owner = cluster[id];
  const std::vector<WorkloadId> workloads = workloads_by_growth(cluster, id);
  int total = 0;
  for (const WorkloadId child : workloads) total += cluster[child].replicas;
  const int wanted = owner.replicas != owner.status.replicas ? owner.replicas : total;
  if (wanted > total && !workloads.empty())
    set_replicas(cluster, workloads.back(), cluster[workloads.back()].replicas + wanted - total);
  for (const WorkloadId child : workloads) {
    const int cut = std::min(total - wanted, cluster[child].replicas);
    if (cut <= 0) continue;
    set_replicas(cluster, child, cluster[child].replicas - cut);
    total -= cut;
  }
  if (wanted != owner.status.replicas)
    cluster.update(id, [&](Workload& row) { row.status.replicas = row.replicas = wanted; });
}

Requeue PlaceholderOwners::sync(WorkloadId id) {
  const Workload& owner = context_.cluster[id];
  if (owner.has_scale && owner.pod.spec) scale_pods(id);
  if (owner.has_scale && !owner.pod.spec) scale_workloads(id);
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

void WorkloadControllers::tell_stateful_sets(const PodChange& change) {
  const auto tell = [&](WorkloadId id) {
    if (!context_.cluster.all<Workload>().contains(id)) return;
    if (const auto set = stateful_sets_.find(id); set != stateful_sets_.end()) set->second.pod_changed(change);
  };
  tell(change.after.owner);
  if (change.before.owner != change.after.owner) tell(change.before.owner);
}

void WorkloadControllers::reconcile() {
  context_.workloads.queue().run(context_.cluster.now(), [&](WorkloadId id) {
    prefetch_next_syncs();
    const Requeue next = sync(id);
    context_.factory.end_sync(id);
    return next;
  });
}

// One link of the chain for each place in the queue, so that each has been loaded when the next is followed.
void WorkloadControllers::prefetch_next_syncs() {
  const Cluster& cluster = context_.cluster;
  const WorkQueue<Workload>& queue = context_.workloads.queue();
  if (const WorkloadId later = queue.waiting_at(2)) {
    prefetch(cluster.get(later));
    context_.factory.prefetch_for(later);
    stateful_sets_.prefetch(later);
  }
  if (const auto set = stateful_sets_.find(queue.waiting_at(1)); set != stateful_sets_.end()) prefetch(&set->second);
  const auto next = stateful_sets_.find(queue.waiting_at(0));
  if (next != stateful_sets_.end() && cluster.all<Workload>().contains(next->first)) next->second.prefetch_for_sync();
}

Requeue WorkloadControllers::sync(WorkloadId id) {
  const Workload* workload = context_.cluster.get(id);
  if (workload == nullptr) {
    forget(id);
    return {};
  }
  context_.factory.forget_failure(id);
  if (workload->kind == WorkloadKind::kRollout) return rollouts_.sync(id);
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
      suspend_for_kueue(context_.cluster, id);
      return jobs_[id].sync();
    case WorkloadKind::kCronJob:
      return sync_cron_job(context_, id);
    case WorkloadKind::kVolcanoJob:
      return sync_volcano_job(context_, id);
    default:
      return sync_replica_set(context_, id);
  }
}

void WorkloadControllers::forget(WorkloadId id) {
  if (const auto gone = stateful_sets_.extract(id)) gone.mapped().delete_claims_if_asked();
  daemon_sets_.forget(id);
  jobs_.forget(id);
  rollouts_.forget(id);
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
    const std::vector<WorkloadId> owned = workloads_by_growth(cluster, id);
    if (workload.has_scale && !owned.empty()) return next_pod(owned.back());
    return {.refusal = fmt::format("the input does not tell what the pods of {} look like", workload.meta.key())};
  }
  switch (workload.kind) {
    case WorkloadKind::kDeployment:
    case WorkloadKind::kRollout: {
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
