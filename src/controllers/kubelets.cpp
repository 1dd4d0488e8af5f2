#include "controllers/kubelets.h"

#include <algorithm>

#include "base/check.h"
#include "base/format.h"
#include "controllers/events.h"
#include "controllers/jobs.h"
#include "model/well_known.h"
#include "state/prefetch.h"

namespace stowage::controllers {
namespace {

Instant active_deadline_of(const Pod& pod) {
  const std::optional<Duration>& limit = pod.spec().active_deadline;
  return limit && pod.started != kNever ? pod.started + std::max(*limit, kMinRunTime) : kNever;
}

}  // namespace

Kubelets::Kubelets(Cluster& cluster, PodFactory& factory) : cluster_(cluster), factory_(factory) {
  cluster.nodes().for_each([&](NodeId id, const Node& node) { at_slot(running_, id) = node.is_ready() ? 1 : 0; });
  cluster.pods().for_each([&](PodId id, const Pod& pod) { set_next_timer(id, pod); });
}

const PodTiming& Kubelets::timing_of(const PodClass& cls) {
  if (cls.index >= timings_.size()) timings_.resize(cls.index + 1);
  std::optional<PodTiming>& timing = timings_[cls.index];
  if (!timing) timing = PodTiming::of(cls);
  return *timing;
}

void Kubelets::on_pod(const PodChange& change) {
  const PodIndexedFields& before = change.before;
  const PodIndexedFields& after = change.after;
  if (!before.is_bound() && !after.is_bound()) return;
  if (!awaiting_disks_.empty() && before.occupied_node() && !after.occupied_node()) release_disks(change.pod);
  const bool is_grace_cut_short = after.terminating && change.pod.deletion < at_slot(due_, change.id, kNever);
  if (change.type == Change::kRemoved) {
    set_timer(change.id, kNever, false);
  } else if (!before.is_bound() || before.node != after.node || before.phase != after.phase ||
             before.terminating != after.terminating || is_grace_cut_short) {
    set_next_timer(change.id, change.pod);
  }
}

void Kubelets::on_node(const NodeChange& change) {
  if (change.type == Change::kRemoved) {
    stopped_.erase(change.id);
    at_slot(running_, change.id) = 0;
  } else if (change.type == Change::kAdded) {
    at_slot(running_, change.id) = change.node.is_ready() ? 1 : 0;
  } else {
    update_running(change.id, change.node);
  }
}

void Kubelets::stop(NodeId node) {
  stopped_.insert(node);
  update_running(node, cluster_[node]);
}

void Kubelets::start(NodeId node) {
  stopped_.erase(node);
  update_running(node, cluster_[node]);
}

void Kubelets::update_running(NodeId id, const Node& node) {
  const bool runs = node.is_ready() && !stopped_.contains(id);
  if (runs == is_running(id)) return;
  at_slot(running_, id) = runs ? 1 : 0;
  if (runs) revived_.push_back(id);
  for (const PodId pod : cluster_.node_info(id).pods) set_next_timer(pod, cluster_[pod]);
}

void Kubelets::set_next_timer(PodId id, const Pod& pod) {
  const Instant now = cluster_.now();
  const PodStage stage = stage_of(pod);
  // A pod on a node that the input lacks stays as it is, but it can be deleted.
  const bool has_kubelet = pod.is_bound() && (pod.node ? is_running(pod.node) : stage == PodStage::kTerminating);
  if (!has_kubelet || stage == PodStage::kFinished) return set_timer(id, kNever, false);

  const PodTiming& timing = timing_of(*pod.cls);
  if (stage == PodStage::kTerminating) return set_timer(id, next_transition(pod, timing, stage, now).due, false);
  Instant since = stage == PodStage::kAdmitted ? pod.started : now;
  if (stage == PodStage::kRunning) since = running_since(pod, timing);
  Instant due = active_deadline_of(pod);
  if (since != kNever) due = std::min(due, next_transition(pod, timing, stage, since).due);
  set_timer(id, due, due != kNever && due > now && recurs(pod, stage != PodStage::kRunning));
}

// The start of a running pod's run time, or kNever for one that does not end. A loaded pod that has outlived its run
// time gets all of it again, unless nothing says that it is meant to end.
Instant Kubelets::running_since(const Pod& pod, const PodTiming& timing) const {
  if (!timing.run) return kNever;
  const Instant now = cluster_.now();
  if (!pod.is_ready()) return now;
  const Instant end = pod.ready_since + *timing.run;
  if (end > now) return pod.ready_since;
  const Workload* owner = cluster_.get(pod.owner);
  const bool is_meant_to_end = pod.cls->annotations.has(known::kRunTime) || (owner != nullptr && is_job(owner->kind));
  return is_meant_to_end || end == now || !pod.origin ? now : kNever;
}

// A CronJob's pods come for ever, and so does the end of a pod that its owner will replace.
bool Kubelets::recurs(const Pod& pod, bool is_start) const {
  if (is_start && pod.spec().restart_policy == RestartPolicy::kAlways) return false;
  const Workload* owner = cluster_.get(pod.owner);
  if (owner == nullptr || owner->owner_state != OwnerState::kPresent) return false;
  if (!is_job(owner->kind)) return !is_start;
  return is_recurring_job(cluster_, *owner);
}

void Kubelets::set_timer(PodId id, Instant due, bool recurs) {
  const Instant before = std::exchange(at_slot(due_, id, kNever), due);
  if (before == due) return;
  has_stale_timers_ = has_stale_timers_ || before != kNever;
  (recurs ? recurring_timers_ : timers_).add(due, id);
}

Requeue Kubelets::requeue() const {
  if (has_stale_timers_ || !revived_.empty() || !may_attach_.empty()) return kAtOnce;
  return {.work = timers_.next_due(), .periodic = recurring_timers_.next_due()};
}

void Kubelets::reconcile() {
  const Instant now = cluster_.now();
  for (const NodeId node : std::exchange(revived_, {})) mark_pods_ready(node);
  for (const PodId id : std::exchange(may_attach_, {})) {
    const Pod* pod = cluster_.get(id);
    if (pod == nullptr || stage_of(*pod) != PodStage::kAdmitted || !is_running(pod->node) || await_disks(id)) continue;
    // Its images are pulled only once its volumes are mounted.
    set_timer(id, std::min(now + timing_of(*pod->cls).start, active_deadline_of(*pod)), recurs(*pod, true));
  }
  for (TimerQueue<PodId>* timers : {&timers_, &recurring_timers_}) {
    const std::vector<PodId> due = timers->take_due(now);
    for (size_t i = 0; i < due.size(); ++i) {
      prefetch_ahead(cluster_, due, i, PrefetchFor::kStatus);
      const PodId id = due[i];
      if (!cluster_.pods().contains(id) || due_[id.index] > now) continue;
      due_[id.index] = kNever;
      advance(id);
    }
  }
  for (TimerQueue<PodId>* timers : {&timers_, &recurring_timers_}) {
    timers->drop_stale([&](Instant due, PodId id) { return cluster_.pods().contains(id) && due_[id.index] == due; });
  }
  has_stale_timers_ = false;
}

// The containers ran while the kubelet was away, so they are ready as soon as the kubelet says so.
void Kubelets::mark_pods_ready(NodeId node) {
  if (!is_running(node)) return;
  for (const PodId id : cluster_.node_info(node).pods) {
    const Pod& pod = cluster_[id];
    if (pod.phase != PodPhase::kRunning || pod.is_ready() || pod.is_terminating()) continue;
    cluster_.update(id, [&](Pod& row) { row.ready_since = cluster_.now(); });
  }
}

void Kubelets::advance(PodId id) {
  const Pod& pod = cluster_[id];
  const PodStage stage = stage_of(pod);
  if (stage == PodStage::kTerminating) {
    cluster_.remove(id);
  } else if (active_deadline_of(pod) <= cluster_.now()) {
    StatusReason failure{Symbol("DeadlineExceeded"), "Pod was active on the node longer than the specified deadline"};
    kKubelet.normal(cluster_, ref_to(pod), failure.reason.view(), failure.message);
    finish(id, std::move(failure));
  } else if (stage == PodStage::kBound) {
    admit(id);
  } else if (stage == PodStage::kAdmitted) {
    start_containers(id);
  } else {
    STOWAGE_CHECK(stage == PodStage::kRunning);
    finish(id, std::nullopt);
  }
}

void Kubelets::admit(PodId id) {
  if (std::optional<StatusReason> rejection = kubelet_rejection(cluster_, id)) {
    kKubelet.warning(cluster_, ref_to(cluster_[id]), rejection->reason.view(), rejection->message);
    factory_.note_rejection(id, rejection->message);
    rejection->message.insert(0, kRejectionPrefix);
    return finish(id, std::move(rejection));
  }
  cluster_.update(id, [&](Pod& pod) {
    pod.started = cluster_.now();
    pod.scheduled = std::min(pod.scheduled, pod.started);
  });
  set_next_timer(id, cluster_[id]);
}

std::optional<MultiAttachError> Kubelets::await_disks(PodId id) {
  const Pod& pod = cluster_[id];
  std::optional<MultiAttachError> error = find_multi_attach_error(cluster_, pod);
  if (error) {
    awaiting_disks_[{pod.ns(), error->claim}].insert(id);
    set_timer(id, active_deadline_of(pod), recurs(pod, false));
  }
  return error;
}

void Kubelets::release_disks(const Pod& pod) {
  for (const Volume& volume : pod.cls->volumes) {
    if (auto waiting = awaiting_disks_.extract({pod.ns(), volume.source})) may_attach_.merge(waiting.mapped());
  }
}

void Kubelets::start_containers(PodId id) {
  if (std::optional<MultiAttachError> error = await_disks(id)) {
    return EventSource("attachdetach-controller")
        .warning(cluster_, ref_to(cluster_[id]), "FailedAttachVolume", std::move(error->message));
  }
  cluster_.update(id, [&](Pod& pod) {
    pod.phase = PodPhase::kRunning;
    pod.ready_since = cluster_.now();
  });
  if (!cluster_.events().keeps_routine()) return;
  const Pod& pod = cluster_[id];
  for (const std::vector<Container>* containers : {&pod.spec().init_containers, &pod.spec().containers}) {
    for (const Container& container : *containers) {
      kKubelet.normal(cluster_, ref_to(pod), "Started", fmt::format("Started container {}", container.name));
    }
  }
}

void Kubelets::finish(PodId id, std::optional<StatusReason> failure) {
  cluster_.update(id, [&](Pod& pod) {
    pod.phase = failure ? PodPhase::kFailed : PodPhase::kSucceeded;
    pod.ready_since = kNever;
    pod.finished = cluster_.now();
    pod.status_reason = failure ? std::make_shared<const StatusReason>(std::move(*failure)) : nullptr;
  });
}

}  // namespace stowage::controllers
