#include "controllers/jobs.h"

#include <algorithm>

#include "base/format.h"
#include "controllers/events.h"
#include "controllers/pod_deletion.h"
#include "controllers/status.h"
#include "model/uid.h"

namespace stowage::controllers {
namespace {

constexpr Duration kFirstJobBackoff = 10s;
constexpr Duration kMaxJobBackoff = 10min;

Duration job_backoff(int failures) {
  constexpr int kDoublingsToMax = 6;
  if (failures == 0) return 0s;
  return std::min(kMaxJobBackoff, kFirstJobBackoff * (1 << std::min(failures - 1, kDoublingsToMax)));
}

Instant job_deadline(const Workload& job, const WorkloadStatus& status) {
  const bool applies = job.job.active_deadline && !job.job.suspend && status.started != kNever;
  return applies ? status.started + *job.job.active_deadline : kNever;
}

}  // namespace

const WorkloadCondition* job_ending(const Workload& job) {
  for (const std::string_view type : {"Complete", "Failed"}) {
    const WorkloadCondition* condition = find_condition(job.status, type);
    if (condition != nullptr && condition->status) return condition;
  }
  return nullptr;
}

JobController::JobController(WorkloadContext& context) : context_(context) {
  // Now, so that a pod that ends before its Job's first sync is counted.
  context.cluster.all<Workload>().for_each([&](WorkloadId id, const Workload& workload) {
    if (workload.kind == WorkloadKind::kJob && is_managed(workload)) jobs_.try_emplace(id, context, id);
  });
}

JobSyncer::JobSyncer(WorkloadContext& context, WorkloadId id)
    : context_(context),
      cluster_(context.cluster),
      id_(id),
      job_(cluster_[id]),
      completed_(IndexSet::parse(job_.status.completed_indexes)) {
  for (const PodId pod_id : cluster_.pods_of(id)) {
    const Pod& pod = cluster_[pod_id];
    if (counts_as_running(PodIndexedFields::of(pod))) running_.insert(pod.ordinal);
    if (pod.phase == PodPhase::kSucceeded) count_ending(pod, true);
    if (pod.phase == PodPhase::kFailed) ++failed_;
  }
  succeeded_ = std::max(succeeded_, job_.status.succeeded);
  failed_ = std::max(failed_, job_.status.failed);
}

bool JobSyncer::counts_as_running(const PodIndexedFields& pod) const {
  return pod.owner == id_ && !pod.is_finished() && (!pod.terminating || job_.job.replace_only_failed);
}

void JobSyncer::pod_changed(const PodChange& change) {
  const bool was_running = counts_as_running(change.before);
  if (was_running == counts_as_running(change.after)) return;
  if (!was_running) {
    running_.insert(change.pod.ordinal);
    return;
  }
  if (const auto index = running_.find(change.pod.ordinal); index != running_.end()) running_.erase(index);
  const bool was_released = change.type == Change::kUpdated && change.after.owner != id_;
  if (deleted_by_job_.erase(change.id) == 0 && !was_released)
    count_ending(change.pod, change.after.phase == PodPhase::kSucceeded);
}

void JobSyncer::count_ending(const Pod& pod, bool succeeded) {
  if (succeeded) {
    ++succeeded_;
    completed_.insert(pod.ordinal);
    failures_in_a_row_ = 0;
  } else {
    using Action = DisruptionRule::Action;
    const DisruptionRule rule = pod.evicted || pod.preempted ? job_.job.on_disruption : DisruptionRule{};
    if (rule.action != Action::kIgnore) ++failed_;
    if (rule.action == Action::kFailJob && policy_failure_.empty()) {
      policy_failure_ =
          fmt::format("Pod {} has condition DisruptionTarget matching FailJob rule at index {}", pod.key(), rule.index);
    }
    ++failures_in_a_row_;
    last_failure_ = cluster_.now();
  }
}

int JobSyncer::succeeded() const {
  return job_.job.indexed ? completed_.count_below(job_.job.completions.value_or(0)) : succeeded_;
}

// Adds the selector and labels that the API server gives a new Job.
void JobSyncer::generate_selector() {
  const Symbol uid_key{"batch.kubernetes.io/controller-uid"};
  if (job_.job.manual_selector || !job_.selector.empty()) return;
  const std::string uid = uid_of("Job", job_.meta);
  const Labels generated{{uid_key.view(), uid},
                         {"controller-uid", uid},
                         {"batch.kubernetes.io/job-name", job_.meta.name.view()},
                         {"job-name", job_.meta.name.view()}};
  cluster_.update(id_, [&](Workload& job) {
    job.pod.labels.set_all(generated);
    job.selector.match_labels.set(uid_key, Symbol(uid));
    if (job.meta.labels.empty()) job.meta.labels = job.pod.labels;
  });
}

Requeue JobSyncer::sync() {
  if (job_ending(job_) != nullptr) return expire();
  generate_selector();
  WorkloadStatus status = job_.status;
  follow_suspension(status);
  const bool has_ended = finish_if_over(status);
  const Instant retry = has_ended ? kNever : run_pods();
  const Instant deadline = job_deadline(job_, status);

  const PodTally tally = context_.workloads.tally(id_);
  status.replicas = tally.active;
  status.ready = tally.ready;
  status.succeeded = succeeded();
  status.failed = failed_;
  if (job_.job.indexed) status.completed_indexes = completed_.str();
  write_status(cluster_, id_, std::move(status));
  if (has_ended) return expire();
  const Instant next = std::min(retry, deadline);
  return job_.owner && cluster_.get(job_.owner) != nullptr && is_managed(cluster_[job_.owner])
             ? Requeue{.periodic = next}
             : Requeue{.work = next};
}

void JobSyncer::follow_suspension(WorkloadStatus& status) {
  const bool suspend = job_.job.suspend;
  const WorkloadCondition* known = find_condition(status, "Suspended");
  if (suspend != (known != nullptr && known->status)) {
    const char* const message = suspend ? "Job suspended" : "Job resumed";
    set_condition(status, {Symbol("Suspended"), suspend, Symbol(suspend ? "JobSuspended" : "JobResumed"), message},
                  cluster_.now());
    record_event(cluster_, job_, suspend ? "Suspended" : "Resumed", message);
    if (!suspend) status.started = kNever;
  }
  if (!suspend && status.started == kNever) status.started = cluster_.now();
}

// Ends the Job if it is over, and says whether it was.
bool JobSyncer::finish_if_over(WorkloadStatus& status) {
  const Instant now = cluster_.now();
  const int active = context_.workloads.tally(id_).active;
  const auto end = [&](std::initializer_list<std::string_view> types, std::string_view reason, const char* message) {
    for (const std::string_view type : types) set_condition(status, {Symbol(type), true, Symbol(reason), message}, now);
  };
  const auto fail = [&](std::string_view reason, const char* message) {
    delete_pods(active);
    failed_ += active;
    end({"FailureTarget", "Failed"}, reason, message);
    record_warning(cluster_, job_, reason, message);
    return true;
  };
  if (!policy_failure_.empty()) return fail("PodFailurePolicy", policy_failure_.c_str());
  if (failed_ > job_.job.backoff_limit)
    return fail("BackoffLimitExceeded", "Job has reached the specified backoff limit");
  if (job_deadline(job_, status) <= now)
    return fail("DeadlineExceeded", "Job was active longer than specified deadline");
  if (active > 0 || succeeded() < job_.job.completions.value_or(1)) return false;
  end({"SuccessCriteriaMet", "Complete"}, "CompletionsReached", "Reached expected number of succeeded pods");
  status.completed = now;
  record_event(cluster_, job_, "Completed", "Job completed");
  return true;
}

// manageJob. Returns the end of the backoff after a failure, if it holds pods back.
Instant JobSyncer::run_pods() {
  const JobSpec& spec = job_.job;
  const int active = context_.workloads.tally(id_).active;
  // Without `completions`, the first success means that the queue is empty, and the rest only finish.
  const int left = spec.completions ? *spec.completions - succeeded() : succeeded() > 0 ? active : spec.parallelism;
  const int wanted = spec.suspend ? 0 : std::max(0, std::min(left, spec.parallelism));
  if (active > wanted) delete_pods(active - wanted);
  int lacking = wanted - static_cast<int>(running_.size());
  if (lacking <= 0) return kNever;
  if (const Instant retry = last_failure_ + job_backoff(failures_in_a_row_); retry > cluster_.now()) return retry;
  if (!spec.indexed) context_.factory.create(id_, job_.pod, lacking);
  for (int64_t from = 0; spec.indexed && lacking > 0; --lacking) {
    const PodIdentity identity = identity_from(from);
    if (identity.ordinal >= spec.completions.value_or(0) || !context_.factory.create(id_, job_.pod, 1, identity)) break;
    from = identity.ordinal;
  }
  return kNever;
}

void JobSyncer::delete_pods(int count) {
  for (const PodId pod : pods_to_delete(cluster_, id_, count)) {
    deleted_by_job_.insert(pod);
    delete_owned_pod(cluster_, job_, pod);
  }
}

// The identity of the first index from this one on that is neither done nor being worked on.
PodIdentity JobSyncer::identity_from(int64_t index) const {
  index = completed_.first_absent(index);
  while (running_.contains(index)) index = completed_.first_absent(index + 1);
  const Labels label{{"batch.kubernetes.io/job-completion-index", std::to_string(index)}};
  return {.ordinal = static_cast<int>(index), .labels = label, .annotations = label};
}

Requeue JobSyncer::expire() {
  if (!job_.job.ttl_after_finished) return {};
  const Instant ended = job_ending(job_)->changed;
  const Instant due = (ended != kNever ? ended : job_.meta.created) + *job_.job.ttl_after_finished;
  // Tidying up is no reason to keep the clock running.
  if (due > cluster_.now()) return {.periodic = due};
  cluster_.remove(id_);
  return kAtOnce;
}

NextPod JobSyncer::next_pod() {
  generate_selector();
  return context_.factory.dry_run(id_, job_.pod, job_.job.indexed ? identity_from(0) : PodIdentity{});
}

}  // namespace stowage::controllers
