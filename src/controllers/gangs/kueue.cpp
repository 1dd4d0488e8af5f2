#include "controllers/gangs/kueue.h"

#include <algorithm>
#include <map>

#include "base/checkpoint.h"
#include "base/format.h"
#include "base/random.h"
#include "controllers/events.h"
#include "controllers/gangs/kueue_quotas.h"
#include "controllers/jobs.h"
#include "model/well_known.h"
#include "state/admission.h"

namespace stowage::controllers {
namespace {

constexpr EventSource kKueueEvents{"batch/job-kueue-controller"};

KueueId add_kueue_workload(Cluster& cluster, WorkloadId id) {
  static const Symbol priority_label{"kueue.x-k8s.io/priority-class"};
  const Workload& job = cluster[id];
  const auto* priority = find_kueue_spec<kueue::WorkloadPriorityClass>(cluster, kueue::kWorkloadPriorityClass, {},
                                                                       job.meta.labels.get(priority_label));
  std::string name = fmt::format("job-{}-", job.meta.name);
  append_name_suffix(name, stable_hash(job.meta.key()), 5);
  const int32_t value =
      priority != nullptr ? priority->value : admit(cluster, job.pod, PodAge::kNew, id).pod.spec->priority.value_or(0);
  return cluster.put(KueueObject{.meta = {.name = Symbol(name), .ns = job.meta.ns, .created = job.meta.created},
                                 .kind = kueue::kWorkload,
                                 .spec = kueue::Workload{.job = job.meta.name, .priority = value}});
}

// A what-if tells no observer, so this tells the queues.
void edit_workload(Cluster& cluster, KueueQueues& queues, KueueId id, absl::FunctionRef<void(kueue::Workload&)> edit) {
  cluster.update(id, [&](KueueObject& row) { edit(std::get<kueue::Workload>(row.spec)); });
  queues.follow_workload(id);
}

// RunWithPodSetsInfo: the flavors' node labels and tolerations go into the template.
void start_admitted_job(Cluster& cluster, WorkloadId id, const kueue::Admission& admission) {
  const PodTemplate pod = cluster[id].pod.with_spec([&](PodSpec& spec) {
    for (const auto& used : admission.usage) {
      const auto* flavor =
          find_kueue_spec<kueue::ResourceFlavor>(cluster, kueue::kResourceFlavor, {}, used.first.first);
      if (flavor == nullptr) continue;
      spec.node_selector.set_all(flavor->node_labels);
      for (const Toleration& toleration : flavor->tolerations) {
        if (std::ranges::count(spec.tolerations, toleration) == 0) spec.tolerations.push_back(toleration);
      }
    }
  });
  cluster.update(id, [&](Workload& job) {
    job.pod = pod;
    if (job.loaded_pod) job.loaded_pod = pod;
    job.job.suspend = false;
    ++job.meta.generation;
  });
  kKueueEvents.normal(cluster, ref_to(cluster[id]), "Started",
                      fmt::format("Admitted by clusterQueue {}", admission.cluster_queue));
}

// Brings a Job and its Workload into line. It makes the quotas if it needs them.
void sync_kueue_workload(Cluster& cluster, KueueQueues& queues, WorkloadId id, std::optional<KueueQuotas>& quotas) {
  const Workload& job = cluster[id];
  const bool has_ended = job_ending(job) != nullptr;
  if (!has_ended && !queues.workload_of(id)) queues.follow_workload(add_kueue_workload(cluster, id));
  const KueueId workload_id = queues.workload_of(id);
  if (!workload_id) return;
  const kueue::Workload& workload = kueue_workload(cluster, workload_id);
  if (workload.is_finished || !workload.is_active) return;
  if (has_ended) {
    edit_workload(cluster, queues, workload_id, [](kueue::Workload& row) { row.is_finished = true; });
  } else if (workload.admission && job.job.suspend) {
    start_admitted_job(cluster, id, *workload.admission);
  } else if (!workload.admission && !job.job.suspend) {
    // It runs, and the input lacks its Workload.
    Symbol queue;
    find_cluster_queue(cluster, job, queue);
    if (queue.empty()) return;
    if (!quotas) quotas.emplace(cluster, queues.quota_objects());
    const kueue::Admission admission = quotas->assign(id, queue, true).admission;
    quotas->add(admission, admission.pods);
    edit_workload(cluster, queues, workload_id, [&](kueue::Workload& row) { row.admission = admission; });
  }
}

void sync_changed_jobs(Cluster& cluster, KueueQueues& queues) {
  std::optional<KueueQuotas> quotas;
  for (const WorkloadId id : queues.take_changed_jobs()) {
    if (queues.is_queued(id)) sync_kueue_workload(cluster, queues, id, quotas);
    queues.file(id);
  }
  queues.drop_empty_lists();
}

bool is_strict_fifo(const Cluster& cluster, Symbol queue) {
  return find_kueue_spec<kueue::ClusterQueue>(cluster, kueue::kClusterQueue, {}, queue)->is_strict;
}

// The lists of a ClusterQueue that have not been refused yet, by their first Job.
using UntriedJobs = std::map<KueueQueues::Rank, const KueueQueues::LikeJobs*>;

WorkloadId head_of(const UntriedJobs& untried) { return std::get<WorkloadId>(untried.begin()->first); }

// Kueue's scheduling cycles. Each takes the head of every ClusterQueue, and those that need not borrow go first.
void admit_queued_jobs(Cluster& cluster, KueueQueues& queues) {
  sync_changed_jobs(cluster, queues);
  std::map<Symbol, UntriedJobs> untried;
  for (const auto& [name, lists] : queues.by_cluster_queue()) {
    for (const auto& [key, list] : lists) untried[name].emplace(*list.jobs.begin(), &list);
  }
  if (untried.empty()) return;
  KueueQuotas quotas(cluster, queues.quota_objects());
  while (!untried.empty()) {
    checkpoint();
    std::vector<std::tuple<bool, KueueQueues::Rank, Symbol>> heads;
    for (auto& [name, waiting] : untried) {
      const FlavorAssignment assignment = quotas.assign(head_of(waiting), name);
      if (assignment.why_not.empty()) {
        heads.emplace_back(assignment.borrows, waiting.begin()->first, name);
      } else {
        // Admissions only use up quota, so the like Jobs behind it need not be tried.
        waiting.erase(waiting.begin(), is_strict_fifo(cluster, name) ? waiting.end() : std::next(waiting.begin()));
      }
    }
    std::sort(heads.begin(), heads.end());
    for (const auto& [borrows, rank, name] : heads) {
      UntriedJobs& waiting = untried[name];
      const WorkloadId job = head_of(waiting);
      const FlavorAssignment assignment = quotas.assign(job, name);
      if (!assignment.why_not.empty()) continue;
      quotas.add(assignment.admission, assignment.admission.pods);
      edit_workload(cluster, queues, queues.workload_of(job),
                    [&](kueue::Workload& row) { row.admission = assignment.admission; });
      start_admitted_job(cluster, job, assignment.admission);
      queues.file(job);
      const KueueQueues::LikeJobs* list = waiting.extract(waiting.begin()).mapped();
      if (!list->jobs.empty()) waiting.emplace(*list->jobs.begin(), list);
    }
    std::erase_if(untried, [](const auto& queue) { return queue.second.empty(); });
  }
}

void admit_queued_jobs(Cluster& cluster) {
  KueueQueues queues(cluster);
  admit_queued_jobs(cluster, queues);
}

struct WaitingJob {
  WorkloadId job;
  std::string why;
  Symbol cluster_queue;  // empty: it is in none
  bool is_behind_head = false;
  std::map<kueue::FlavorResource, int64_t> lacking;  // of the Job, or of the head that it is behind
};

std::vector<WaitingJob> waiting_jobs(const Cluster& cluster) {
  KueueQueues queues(cluster);
  for (const WorkloadId id : queues.take_changed_jobs()) queues.file(id);
  const KueueQuotas quotas(cluster, queues.quota_objects());
  std::vector<WaitingJob> jobs;
  for (const auto& [name, lists] : queues.by_cluster_queue()) {
    std::set<KueueQueues::Rank> waiting;
    for (const auto& [key, list] : lists) waiting.insert(list.jobs.begin(), list.jobs.end());
    const auto head = std::get<WorkloadId>(*waiting.begin());
    FlavorAssignment assignment;
    for (const KueueQueues::Rank& rank : waiting) {
      const auto job = std::get<WorkloadId>(rank);
      const bool is_behind = job != head && is_strict_fifo(cluster, name);
      if (!is_behind) assignment = quotas.assign(job, name);
      const std::string place = is_behind ? ", which is StrictFIFO, behind Job " + cluster[head].meta.key() : "";
      jobs.push_back({job, fmt::format("in ClusterQueue {}{}: {}", name, place, assignment.why_not), name, is_behind,
                      assignment.lacking});
    }
  }
  for (const auto& [rank, why] : queues.shut_out()) jobs.push_back({std::get<WorkloadId>(rank), why});
  return jobs;
}

std::optional<WaitingJob> find_waiting_job(const Cluster& cluster, WorkloadId job) {
  for (WaitingJob& waiting : waiting_jobs(cluster)) {
    if (waiting.job == job) return std::move(waiting);
  }
  return std::nullopt;
}

template <class Edit>
void edit_queue_and_admit(Cluster& cluster, Symbol name, const Edit& edit) {
  cluster.update(cluster.all<KueueObject>().find({{}, name.view(), kueue::kClusterQueue}),
                 [&](KueueObject& row) { edit(std::get<kueue::ClusterQueue>(row.spec)); });
  admit_queued_jobs(cluster);
}

// Raises the quotas until the Job is admitted, since Jobs before it may take the first rise. Empty if it never is.
std::string quota_fix_for(Cluster& cluster, const WaitingJob& job) {
  constexpr int kMaxRises = 32;
  const WhatIf trial(cluster);
  std::map<kueue::FlavorResource, int64_t> raised;
  std::optional<WaitingJob> waiting = job;
  for (int rises = 0; waiting; ++rises) {
    if (waiting->lacking.empty() || rises == kMaxRises) return {};
    edit_queue_and_admit(cluster, job.cluster_queue, [&](kueue::ClusterQueue& queue) {
      for (const auto& [key, lacking] : waiting->lacking)
        raised[key] = queue.quotas[key].nominal = std::min(queue.quotas[key].nominal + lacking, Resources::kMax);
    });
    waiting = find_waiting_job(cluster, job.job);
  }
  std::vector<std::string> quotas;
  quotas.reserve(raised.size());
  for (const auto& [key, amount] : raised)
    quotas.push_back(
        fmt::format("{} in flavor {} to {}", key.second, key.first, quantity_of(key.second, amount).str()));
  return fmt::format("raise ClusterQueue {}'s nominalQuota of {}, and the Job is admitted", job.cluster_queue,
                     fmt::join(quotas, " and of "));
}

}  // namespace

void suspend_for_kueue(Cluster& cluster, WorkloadId job) {
  if (cluster.all<KueueObject>().empty()) return;
  const Workload& row = cluster[job];
  if (row.status.started != kNever || !row.status.conditions.empty() || !cluster.pods_of(job).empty()) return;
  const bool takes_default =
      !names_a_queue(row) && row.meta.ns != known::kKubeSystem &&
      find_kueue_spec<kueue::LocalQueue>(cluster, kueue::kLocalQueue, row.meta.ns, known::kDefault) != nullptr;
  if (!takes_default && !(names_a_queue(row) && has_local_queues(cluster))) return;
  cluster.update(job, [&](Workload& queued) {
    if (takes_default) queued.meta.labels.set(kueue::kQueueNameLabel, known::kDefault);
    queued.job.suspend = true;
  });
}

void KueueController::on_object(const ObjectChange& change) {
  if (cluster_.all<KueueObject>().empty()) return;
  const KueueObject* object = cluster_.get(change.as<KueueObject>());
  is_due_ |= object != nullptr || change.as<Namespace>() || change.as<LimitRange>();
  if (object != nullptr && std::holds_alternative<kueue::Workload>(object->spec)) {
    if (queues_) queues_->follow_workload(change.as<KueueObject>(), change.type);
  } else if (object != nullptr || change.as<Namespace>()) {
    are_queues_stale_ = true;
  }
  const Workload* job = cluster_.get(change.as<Workload>());
  if (job == nullptr || job->kind != WorkloadKind::kJob) return;
  if (queues_ && (names_a_queue(*job) || queues_->is_waiting(change.as<Workload>())))
    queues_->follow_job(change.as<Workload>());
  if (!names_a_queue(*job)) return;
  if (change.type == Change::kRemoved) deleted_jobs_.emplace_back(job->meta.ns, job->meta.name);
  // Most updates are to the counts in its status, which free no quota before its last pods.
  is_due_ |= change.type != Change::kUpdated || job->job.suspend || job_ending(*job) != nullptr ||
             job->meta.generation != job->status.observed_generation ||
             (job->status.succeeded > 0 && pods_to_admit(*job) < job->job.parallelism);
}

void KueueController::reconcile() {
  if (std::exchange(are_queues_stale_, false)) queues_ = std::make_unique<KueueQueues>(cluster_);
  for (const auto& [ns, job] : std::exchange(deleted_jobs_, {})) {
    for (const KueueId id : queues_->workloads_of(ns, job)) cluster_.remove(id);
  }
  admit_queued_jobs(cluster_, *queues_);
  is_due_ = false;
}

void KueueController::list_blocked_work(std::vector<BlockedWork>& blocked_work) const {
  for (WaitingJob& waiting : waiting_jobs(cluster_))
    blocked_work.push_back({ref_to(cluster_[waiting.job]), Symbol("NotAdmitted"), std::move(waiting.why)});
}

std::optional<QueueAnswer> explain_queued_job(Cluster& cluster, WorkloadId job) {
  if (cluster[job].kind != WorkloadKind::kJob || !has_local_queues(cluster)) return std::nullopt;
  for (const WorkloadId id : cluster.all<Workload>().ids()) {
    const Workload& other = cluster[id];
    if (other.kind == WorkloadKind::kJob && is_managed(other)) suspend_for_kueue(cluster, id);
  }
  admit_queued_jobs(cluster);
  const std::optional<WaitingJob> waiting = find_waiting_job(cluster, job);
  if (!waiting) return std::nullopt;
  QueueAnswer answer{.message = waiting->why};
  if (waiting->is_behind_head) {
    const WhatIf trial(cluster);
    edit_queue_and_admit(cluster, waiting->cluster_queue, [](kueue::ClusterQueue& queue) { queue.is_strict = false; });
    if (!find_waiting_job(cluster, job)) {
      answer.fixes.push_back(fmt::format(
          "give ClusterQueue {} the queueingStrategy BestEffortFIFO, and the Job is admitted", waiting->cluster_queue));
    }
  }
  if (std::string fix = quota_fix_for(cluster, *waiting); !fix.empty()) answer.fixes.push_back(std::move(fix));
  return answer;
}

}  // namespace stowage::controllers
