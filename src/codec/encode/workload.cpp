#include "apimachinery/schema/schema.h"
#include "codec/decode/canonical.h"
#include "codec/decode/enum_names.h"
#include "codec/encode/encode.h"
#include "codec/encode/field_setters.h"
#include "codec/encode/pod_encoder.h"
#include "model/rollout.h"
#include "yamljson/document.h"

namespace stowage::codec {
namespace {

using setters::put;
using setters::set;

void encode_template(json::object& spec, const Workload& workload) {
  if (workload.kind == WorkloadKind::kReplicationController) {
    put(spec, "selector", workload.selector.match_labels);
  } else if (workload.kind != WorkloadKind::kCronJob) {
    put(spec, "selector", workload.selector);
  }
  json::object& pod = fields::ensure(spec, "template");
  setters::labels_and_annotations(fields::ensure(pod, "metadata"), workload.pod.labels, workload.pod.annotations);
  if (workload.pod.spec) pod["spec"] = encode_pod_spec(*workload.pod.spec);
}

void encode_strategy(json::object& spec, const Workload& workload) {
  const UpdateStrategy& update = workload.update;
  const bool deployment = workload.kind == WorkloadKind::kDeployment;
  spec["revisionHistoryLimit"] = update.history_limit;
  if (deployment) {
    set(spec, "paused", update.paused);
    put(spec, "progressDeadlineSeconds", update.progress_deadline);
  }
  json::object& strategy = fields::ensure(spec, deployment ? "strategy" : "updateStrategy");
  strategy["type"] = enum_names::kStrategy[update.type];
  if (update.type != UpdateStrategy::Type::kRolling) {
    strategy.erase("rollingUpdate");
  } else if (workload.kind == WorkloadKind::kStatefulSet) {
    fields::ensure(strategy, "rollingUpdate")["partition"] = update.partition;
  } else {
    json::object& rolling = fields::ensure(strategy, "rollingUpdate");
    put(rolling, "maxUnavailable", update.max_unavailable);
    put(rolling, "maxSurge", update.max_surge);
  }
}

json::object encode_claim_template(const ClaimTemplate& claim) {
  json::object out = parse_raw(claim.meta.source);
  json::object& metadata = fields::ensure(out, "metadata");
  put(metadata, "name", claim.meta.name);
  setters::labels_and_annotations(metadata, claim.meta.labels, claim.meta.annotations);
  setters::claim_spec(out, claim.spec);
  return out;
}

void encode_stateful(json::object& spec, const StatefulSetSpec& stateful) {
  spec["podManagementPolicy"] = stateful.parallel ? "Parallel" : "OrderedReady";
  spec["serviceName"] = stateful.service_name.view();
  if (stateful.first_ordinal != 0 || fields::has(spec, "ordinals")) {
    fields::ensure(spec, "ordinals")["start"] = stateful.first_ordinal;
  }
  set(spec, "volumeClaimTemplates", setters::list_of(stateful.claim_templates, encode_claim_template));
  json::object& retention = fields::ensure(spec, "persistentVolumeClaimRetentionPolicy");
  retention["whenDeleted"] = stateful.delete_claims_when_deleted ? "Delete" : "Retain";
  retention["whenScaled"] = stateful.delete_claims_when_scaled ? "Delete" : "Retain";
}

void encode_job(json::object& spec, const JobSpec& job) {
  spec["parallelism"] = job.parallelism;
  put(spec, "completions", job.completions);
  spec["backoffLimit"] = job.backoff_limit;
  set(spec, "completionMode", job.indexed ? "Indexed" : "");
  set(spec, "suspend", job.suspend);
  set(spec, "manualSelector", job.manual_selector);
  set(spec, "podReplacementPolicy", job.replace_only_failed ? "Failed" : "");
  put(spec, "activeDeadlineSeconds", job.active_deadline);
  put(spec, "ttlSecondsAfterFinished", job.ttl_after_finished);
  put(spec, "backoffLimitPerIndex", job.backoff_limit_per_index);
  put(spec, "maxFailedIndexes", job.max_failed_indexes);
  put(spec, "managedBy", job.managed_by);
  setters::within(spec, "successPolicy", [&](json::object& policy) {
    set(policy, "rules", setters::list_of(job.success_rules, [](const SuccessRule& rule) {
          json::object item;
          put(item, "succeededIndexes", rule.indexes);
          put(item, "succeededCount", rule.count);
          return item;
        }));
  });
}

// A CronJob's template gets no defaults: its Jobs do.
void encode_job_template(json::object& spec, const JobSpec& job) {
  const int usual_limit = job.backoff_limit_per_index ? INT32_MAX : JobSpec().backoff_limit;
  const bool runs_once = !spec.contains("parallelism") && job.parallelism == 1 && job.completions;
  const std::pair<std::string_view, bool> implied[] = {
      {"parallelism", runs_once},
      {"completions", runs_once && !spec.contains("completions") && job.completions == 1},
      {"backoffLimit", !spec.contains("backoffLimit") && job.backoff_limit == usual_limit}};
  encode_job(spec, job);
  for (const auto& [key, is_implied] : implied) {
    if (is_implied) spec.erase(key);
  }
}

void encode_cron(json::object& spec, const Workload& workload) {
  const CronJobSpec& cron = workload.cron;
  spec["schedule"] = cron.schedule;
  put(spec, "timeZone", cron.time_zone);
  spec["concurrencyPolicy"] = enum_names::kConcurrency[cron.concurrency];
  spec["suspend"] = cron.suspend;
  put(spec, "startingDeadlineSeconds", cron.starting_deadline);
  spec["successfulJobsHistoryLimit"] = cron.successful_history;
  spec["failedJobsHistoryLimit"] = cron.failed_history;
  json::object& job = fields::ensure(spec, "jobTemplate");
  setters::labels_and_annotations(fields::ensure(job, "metadata"), cron.job_labels, cron.job_annotations);
  encode_job_template(fields::ensure(job, "spec"), workload.job);
  encode_template(fields::ensure(job, "spec"), workload);
}

void encode_workload_spec(json::object& spec, const Workload& workload) {
  const WorkloadKind kind = workload.kind;
  if (kind == WorkloadKind::kCronJob) return encode_cron(spec, workload);
  encode_template(spec, workload);
  if (kind == WorkloadKind::kJob) return encode_job(spec, workload.job);
  if (kind != WorkloadKind::kDaemonSet) spec["replicas"] = workload.replicas;
  set(spec, "minReadySeconds", workload.min_ready > 0s ? setters::value_of(workload.min_ready) : json::value());
  if (kind == WorkloadKind::kStatefulSet) encode_stateful(spec, workload.stateful);
  if (kind != WorkloadKind::kReplicaSet && kind != WorkloadKind::kReplicationController)
    encode_strategy(spec, workload);
}

json::value encode_active_jobs(const Cluster& cluster, const Workload& cron) {
  std::vector<const Workload*> active;
  for (const WorkloadId id : cluster.workloads_of(cluster.all<Workload>().find_namesake(cron))) {
    const std::vector<WorkloadCondition>& conditions = cluster[id].status.conditions;
    const auto ends_it = [](const WorkloadCondition& c) {
      return c.status && (c.type == "Complete" || c.type == "Failed");
    };
    if (std::any_of(conditions.begin(), conditions.end(), ends_it) || is_started_by_hand(cluster[id])) continue;
    active.push_back(&cluster[id]);
  }
  std::sort(active.begin(), active.end(), [](auto* a, auto* b) { return a->meta.name < b->meta.name; });
  return setters::list_of(active, [](const Workload* job) {
    json::object reference = setters::reference_to(*job);
    reference["namespace"] = job->meta.ns.view();
    return reference;
  });
}

void encode_workload_status(json::object& out, const Workload& workload) {
  const WorkloadStatus& status = workload.status;
  const WorkloadKind kind = workload.kind;
  const bool cron = kind == WorkloadKind::kCronJob;
  for (const enum_names::StatusCount& field : enum_names::status_counts(kind)) {
    const int count = status.*field.member;
    set(out, field.key, count != 0 || field.required ? json::value(count) : json::value());
  }
  if (cron || kind == WorkloadKind::kJob) {
    put(out, cron ? "lastScheduleTime" : "startTime", status.started);
    put(out, cron ? "lastSuccessfulTime" : "completionTime", status.completed);
    put(out, "completedIndexes", status.completed_indexes);
    put(out, "failedIndexes", status.failed_indexes);
  } else if (status.observed_generation > 0) {
    out["observedGeneration"] = status.observed_generation;
  }
  if (kind == WorkloadKind::kStatefulSet) {
    put(out, "currentRevision", status.current_revision);
    put(out, "updateRevision", status.update_revision);
  }
  if (kind == WorkloadKind::kDeployment || kind == WorkloadKind::kDaemonSet) {
    // The surge of a rollout is wanted too.
    const int wanted =
        kind == WorkloadKind::kDeployment ? std::max(workload.replicas, status.replicas) : status.desired;
    const int missing = wanted - status.available;
    set(out, kind == WorkloadKind::kDeployment ? "unavailableReplicas" : "numberUnavailable",
        missing > 0 && status.observed_generation > 0 ? json::value(missing) : json::value());
  }
  set(out, "conditions", setters::list_of(status.conditions, [&](const WorkloadCondition& condition) {
        json::object item = setters::condition_item(condition);
        if (kind == WorkloadKind::kDeployment) put(item, "lastUpdateTime", condition.updated);
        if (kind == WorkloadKind::kJob) put(item, "lastProbeTime", condition.updated);
        return item;
      }));
}

std::string_view rollout_phase(const Workload& rollout) {
  const WorkloadStatus& status = rollout.status;
  if (status.aborted) return "Degraded";
  if (rollout.update.paused || status.started != kNever) return "Paused";
  const bool is_done = status.current_revision == status.update_revision && status.updated == rollout.replicas &&
                       status.available >= rollout.replicas;
  return is_done ? "Healthy" : "Progressing";
}

// Nothing that Stowage does changes its template or its strategy, so those stay as they were read.
void encode_rollout(const Workload& rollout, json::object& body) {
  const WorkloadStatus& status = rollout.status;
  const RolloutSpec& spec = *rollout.rollout;
  fields::ensure(body, "spec")["replicas"] = rollout.replicas;
  set(fields::ensure(body, "spec"), "paused", rollout.update.paused);
  if (status.update_revision.empty()) return;

  json::object& out = fields::ensure(body, "status");
  for (const auto& [key, count] : {std::pair{"replicas", status.replicas},
                                   {"HPAReplicas", status.replicas},
                                   {"readyReplicas", status.ready},
                                   {"availableReplicas", status.available},
                                   {"updatedReplicas", status.updated}}) {
    set(out, key, count != 0 ? json::value(count) : json::value());
  }
  out["observedGeneration"] = std::to_string(rollout.meta.generation);
  out["phase"] = rollout_phase(rollout);
  out["selector"] = rollout.selector.str();
  put(out, "stableRS", status.current_revision);
  put(out, "currentPodHash", status.update_revision);
  set(out, "abort", status.aborted);
  const bool is_blue_green = spec.strategy == RolloutSpec::Strategy::kBlueGreen;
  json::array pauses;
  if (status.started != kNever) {
    pauses.push_back(json::object{{"reason", is_blue_green ? "BlueGreenPause" : "CanaryPauseStep"},
                                  {"startTime", format_instant(status.started)}});
  }
  set(out, "controllerPause", !pauses.empty());
  set(out, "pauseConditions", std::move(pauses));
  if (is_blue_green) {
    json::object& blue_green = fields::ensure(out, "blueGreen");
    put(blue_green, "activeSelector", status.current_revision);
    set(blue_green, "scaleUpPreviewCheckPoint",
        status.step >= std::ssize(spec.steps) && status.current_revision != status.update_revision);
  } else if (!spec.steps.empty()) {
    out["currentStepIndex"] = status.step;
  }
}

}  // namespace

json::object encode(const Cluster& cluster, const Workload& workload) {
  const bool custom = workload.kind == WorkloadKind::kCustom;
  json::object body = setters::start(custom ? workload.custom_api_version.view() : api_version_of(workload.kind),
                                     workload.kind_name(), workload.meta);
  if (custom) return body;
  json::object& metadata = fields::ensure(body, "metadata");
  metadata["generation"] = workload.meta.generation;
  setters::controller(metadata, cluster, workload.owner);
  if (workload.kind == WorkloadKind::kRollout) {
    encode_rollout(workload, body);
    return body;
  }
  if (workload.kind == WorkloadKind::kVolcanoJob) {
    encode_volcano_status(fields::ensure(body, "status"), workload);
    return body;
  }
  encode_workload_spec(fields::ensure(body, "spec"), workload);
  json::object& status = fields::ensure(body, "status");
  encode_workload_status(status, workload);
  if (workload.kind == WorkloadKind::kCronJob) set(status, "active", encode_active_jobs(cluster, workload));
  apimachinery::schema::apply_defaults(body);
  return body;
}

}  // namespace stowage::codec
