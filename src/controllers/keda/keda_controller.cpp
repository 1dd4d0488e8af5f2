#include "controllers/keda/keda_controller.h"

#include <absl/algorithm/container.h>

#include "controllers/keda/scaled_jobs.h"
#include "controllers/keda/scaled_objects.h"

namespace stowage::controllers {

Instant KedaController::Loop::turn_from(Instant time) const {
  if (time == kNever) return kNever;
  return last_turn + std::max<int64_t>((time - last_turn + interval - 1ms) / interval, 1) * interval;
}

void KedaController::Loop::sleep(Instant now, const Requeue& until, const Workload* workload) {
  last_turn = now;
  next = {turn_from(until.work), turn_from(until.periodic)};
  replicas = workload != nullptr ? workload->replicas : 0;
  usage = workload != nullptr ? workload->usage : nullptr;
}

template <class Row>
void KedaController::restart(Id<Row> id, std::map<Id<Row>, Loop>& loops, WorkQueue<Row>& queue) {
  Loop& loop = loops[id];
  loop.last_turn = kNever;
  loop.interval = cluster_[id].scaling.polling_interval;
  loop.next = kAtOnce;
  queue.mark(id);
  if constexpr (std::is_same_v<Row, ScaledObject>) {
    std::vector<ScaledObjectId>& watchers = by_target_[std::pair{cluster_[id].meta.ns, cluster_[id].target.name}];
    if (!absl::c_linear_search(watchers, id)) watchers.push_back(id);
  }
}

KedaController::KedaController(Cluster& cluster, ResourceQuotaController& quotas) : cluster_(cluster), quotas_(quotas) {
  for (const ScaledObjectId id : cluster.all<ScaledObject>().ids()) restart(id, objects_, object_queue_);
  for (const ScaledJobId id : cluster.all<ScaledJob>().ids()) restart(id, jobs_, job_queue_);
}

void KedaController::on_object(const ObjectChange& change) {
  if (is_writing_) return;
  const bool is_removed = change.type == Change::kRemoved;
  if (const ScaledObjectId object = change.as<ScaledObject>()) {
    restart(object, objects_, object_queue_);
    if (is_removed) objects_.erase(object);
    if (is_removed) deleted_objects_.push_back(cluster_[object]);
  } else if (const ScaledJobId scaled = change.as<ScaledJob>()) {
    restart(scaled, jobs_, job_queue_);
    if (is_removed) jobs_.erase(scaled);
    if (is_removed) deleted_owners_.push_back(job_owner(cluster_, cluster_[scaled]));
  } else if (const WorkloadId workload = change.as<Workload>(); workload && !(objects_.empty() && jobs_.empty())) {
    workload_changed(change.type, cluster_[workload]);
  } else if (const HpaId hpa = change.as<HorizontalPodAutoscaler>(); hpa && is_removed) {
    // It was KEDA's own, or stood in the way of one.
    const auto watchers = by_target_.find(std::pair{cluster_[hpa].meta.ns, cluster_[hpa].target.name});
    if (watchers == by_target_.end()) return;
    for (const ScaledObjectId id : std::vector(watchers->second)) {
      if (objects_.contains(id)) restart(id, objects_, object_queue_);
    }
  }
}

void KedaController::workload_changed(Change type, const Workload& workload) {
  const auto wake = [&](auto id, auto& loops, auto& queue) {
    const auto found = loops.find(id);
    if (found == loops.end() || found->second.last_turn == kNever) return;
    Loop& loop = found->second;
    if (type != Change::kUpdated) return restart(id, loops, queue);
    if (loop.replicas == workload.replicas && loop.usage == workload.usage) return;
    loop.next.work = std::min(loop.next.work, loop.turn_from(cluster_.now() + 1ms));
    queue.mark(id);
  };
  if (workload.custom_kind == "ScaledJob") {
    return wake(cluster_.find<ScaledJob>(workload.meta.ns, workload.meta.name), jobs_, job_queue_);
  }
  const auto watchers = by_target_.find(std::pair{workload.meta.ns, workload.meta.name});
  if (watchers == by_target_.end()) return;
  for (const ScaledObjectId id : std::vector(watchers->second)) wake(id, objects_, object_queue_);
}

Requeue KedaController::requeue() const {
  Requeue next = object_queue_.requeue();
  next.include(job_queue_.requeue());
  return next;
}

void KedaController::reconcile() {
  is_writing_ = true;
  for (const ScaledObject& object : std::exchange(deleted_objects_, {})) finalize_scaled_object(cluster_, object);
  for (const WorkloadId owner : std::exchange(deleted_owners_, {})) {
    if (cluster_.get(owner) != nullptr) cluster_.remove(owner);
  }
  const auto run = [&](auto& loops, auto& queue) {
    queue.run(cluster_.now(), [&](auto id) {
      const auto found = loops.find(id);
      if (found == loops.end()) return Requeue{};
      if (found->second.next.soonest() <= cluster_.now()) turn(id, found->second);
      return found->second.next;
    });
  };
  run(objects_, object_queue_);
  run(jobs_, job_queue_);
  is_writing_ = false;
}

void KedaController::turn(ScaledObjectId id, Loop& loop) {
  const ScaledObject& object = cluster_[id];
  const Workload* target = cluster_.get(scale_target(cluster_, object));
  Requeue until;
  if (ensure_hpa(cluster_, object)) {
    if (!loop.was_active)
      loop.was_active = object.status.is_active.value_or(target->replicas > object.idle_replicas.value_or(0));
    until = poll_scaled_object(cluster_, id, *loop.was_active);
  }
  loop.sleep(cluster_.now(), until, target);
}

void KedaController::turn(ScaledJobId id, Loop& loop) {
  const ScaledJob& scaled = cluster_[id];
  const WorkloadId owner = ensure_job_owner(cluster_, scaled);
  const PodTemplate before = std::exchange(loop.pod, scaled.pod);
  // KEDA's default rollout deletes the Jobs of the earlier template.
  if (before.spec && scaled.pod.spec && !(before == scaled.pod) && !scaled.rolls_out_gradually) {
    for (const WorkloadId job : unfinished_jobs(cluster_, owner)) cluster_.remove(job);
  }
  const Requeue until = poll_scaled_job(cluster_, quotas_, id);
  loop.sleep(cluster_.now(), until, &cluster_[owner]);
}

}  // namespace stowage::controllers
