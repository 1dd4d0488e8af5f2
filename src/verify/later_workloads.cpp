#include "verify/later_workloads.h"

#include <algorithm>

#include "base/format.h"
#include "model/volcano_job.h"
#include "model/well_known.h"
#include "verify/evidence.h"

namespace stowage::verify {
namespace {

PodTemplate without_end(PodTemplate pod) {
  if (pod.spec->restart_policy != RestartPolicy::kAlways) pod.annotations.set(known::kRunTime, Symbol("3650d"));
  return pod;
}

void remove_end_of_pods(Workload& workload) {
  workload.pod = without_end(workload.pod);
  if (!workload.volcano) return;
  VolcanoJobSpec volcano = *workload.volcano;
  for (VolcanoTask& task : volcano.tasks) task.pod = without_end(task.pod);
  workload.volcano = std::make_shared<const VolcanoJobSpec>(std::move(volcano));
}

int active_pods(const Cluster& cluster, WorkloadId id) {
  return static_cast<int>(
      std::ranges::count_if(cluster.pods_of(id), [&](PodId pod) { return cluster[pod].is_active(); }));
}

// Whether it decides on its pods by itself. A Job does so even under a CronJob, which is not played.
bool is_played(const Cluster& cluster, WorkloadId id) {
  const Workload& workload = cluster[id];
  const Workload* owner = cluster.get(workload.owner);
  if (workload.owner_state == OwnerState::kMissing || !workload.pod.spec || workload.meta.deleted != kNever ||
      workload.kind == WorkloadKind::kCronJob || workload.kind == WorkloadKind::kCustom) {
    return false;
  }
  if (is_job(workload.kind)) return active_pods(cluster, id) > 0;
  return owner == nullptr || owner->owner_state != OwnerState::kPresent || owner->kind == WorkloadKind::kCustom;
}

WorkloadId namesake_in(const Cluster& cluster, const Workload& workload) {
  return cluster.all<Workload>().find_namesake(workload);
}

bool is_bare(const Pod& pod) { return !pod.owner && !pod.mirror && pod.is_active(); }

bool still_runs(const Cluster& later, const Pod& pod) {
  const Pod* then = later.get(later.find<Pod>(pod.ns(), pod.name));
  return then != nullptr && then->is_active();
}

template <class... Rows>
void add_new_objects(Cluster& cluster, const Cluster& later) {
  const auto add = [&]<class Row>(Id<Row>, const Row& row) {
    if (!cluster.all<Row>().find_namesake(row)) cluster.put(row);
  };
  (later.all<Rows>().for_each(add), ...);
}

Workload as_new(const Cluster& later, WorkloadId id, Instant now) {
  Workload workload = later[id];
  workload.meta.created = now;
  workload.owner = {};
  workload.owner_state = OwnerState::kPresent;
  workload.loaded_pod.reset();
  workload.status = {};
  remove_end_of_pods(workload);
  if (workload.kind == WorkloadKind::kJob) workload.job = {.parallelism = active_pods(later, id)};
  return workload;
}

Instant last_rescale(const Cluster& cluster, const Workload& workload) {
  Instant latest = last_condition_change(workload);
  cluster.all<HorizontalPodAutoscaler>().for_each([&](HpaId, const HorizontalPodAutoscaler& hpa) {
    if (hpa.meta.ns == workload.meta.ns && hpa.target.name == workload.meta.name)
      latest = later_of(latest, hpa.status.last_scale);
  });
  return latest;
}

void take_bare_pods(Cluster& cluster, controllers::ControllerManager& controllers, const Cluster& later) {
  for (const PodId id : cluster.pods().ids()) {
    if (is_bare(cluster[id]) && !still_runs(later, cluster[id])) controllers.delete_pod(id);
  }
  later.pods().for_each([&](PodId, const Pod& pod) {
    if (is_bare(pod) && !cluster.find<Pod>(pod.ns(), pod.name))
      cluster.add({.name = pod.name, .cls = cluster.intern(without_end(*pod.cls)), .created = cluster.now()});
  });
}

void warn_of_custom_owners(const Cluster& cluster, const Cluster& later, Diagnostics& diagnostics) {
  const auto compare = [&](const Cluster& one, const Cluster& other) {
    one.all<Workload>().for_each([&](WorkloadId id, const Workload& workload) {
      if (workload.kind != WorkloadKind::kCustom) return;
      const WorkloadId same = namesake_in(other, workload);
      if (active_pods(one, id) == (same ? active_pods(other, same) : 0)) return;
      diagnostics.warn({.object = fmt::format("{} {}", workload.kind_name(), workload.meta.key()),
                        .message = "it has another number of pods in the later snapshot, which is not played"});
    });
  };
  compare(cluster, later);
  compare(later, cluster);
}

}  // namespace

void hold_workloads(Cluster& cluster, const Cluster& later) {
  for (const ScaledObjectId id : cluster.all<ScaledObject>().ids()) cluster.remove(id);
  for (const ScaledJobId id : cluster.all<ScaledJob>().ids()) cluster.remove(id);
  for (const HpaId id : cluster.all<HorizontalPodAutoscaler>().ids()) cluster.remove(id);
  for (const WorkloadId id : cluster.all<Workload>().ids()) {
    const Workload& workload = cluster[id];
    if (workload.kind == WorkloadKind::kCronJob) cluster.update(id, [](Workload& row) { row.cron.suspend = true; });
    if (!is_played(cluster, id)) continue;
    cluster.update(id, [](Workload& row) {
      // An assumed owner only replaces its pods, and could not be scaled.
      row.owner_state = OwnerState::kPresent;
      if (is_job(row.kind)) remove_end_of_pods(row);
    });
  }
  for (const PodId id : cluster.pods().ids()) {
    const Pod& pod = cluster[id];
    if (pod.spec().restart_policy == RestartPolicy::kAlways || !still_runs(later, pod)) continue;
    const PodClass* cls = cluster.intern(without_end(*pod.cls));
    cluster.update(id, [&](Pod& row) { row.cls = cls; });
  }
}

Instant take_workloads(Cluster& cluster, controllers::ControllerManager& controllers, const Cluster& later,
                       Diagnostics& diagnostics) {
  warn_of_custom_owners(cluster, later, diagnostics);
  add_new_objects<PriorityClass, RuntimeClass, LimitRange, PodDisruptionBudget, StorageClass, PersistentVolume,
                  PersistentVolumeClaim, DeviceClass, ResourceClaimTemplate>(cluster, later);
  Instant last_loss = kInfinitePast;
  for (const WorkloadId id : cluster.all<Workload>().ids()) {
    if (cluster.get(id) == nullptr || !is_played(cluster, id)) continue;
    const WorkloadId then = namesake_in(later, cluster[id]);
    const bool is_gone = !then || !is_played(later, then);
    if (then && (is_gone || later[then].replicas < cluster[id].replicas || later[then].pod != cluster[id].pod))
      last_loss = std::max(last_loss, last_rescale(later, later[then]));
    if (is_gone) controllers.delete_workload(id);
  }
  later.all<Workload>().for_each([&](WorkloadId then, const Workload& wanted) {
    if (!is_played(later, then)) return;
    const WorkloadId id = namesake_in(cluster, wanted);
    if (!id || !is_played(cluster, id)) {
      cluster.put(as_new(later, then, cluster.now()));
      return;
    }
    // A template that was inferred from one of the pods differs from pod to pod.
    const bool has_new_template = wanted.owner_state == OwnerState::kPresent && wanted.pod != cluster[id].pod;
    if (is_job(wanted.kind) || (!has_new_template && wanted.replicas == cluster[id].replicas)) return;
    cluster.update(id, [&](Workload& row) {
      row.replicas = wanted.replicas;
      row.update = wanted.update;
      if (has_new_template) row.pod = wanted.pod;
      ++row.meta.generation;
    });
  });
  take_bare_pods(cluster, controllers, later);
  return last_loss;
}

}  // namespace stowage::verify
