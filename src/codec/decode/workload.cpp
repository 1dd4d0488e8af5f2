#include "codec/decode/canonical.h"
#include "codec/decode/decode.h"
#include "codec/decode/enum_names.h"
#include "codec/decode/field_readers.h"
#include "codec/decode/objects.h"

namespace stowage::codec {
namespace {

void decode_strategy(const json::object& spec, Workload& workload) {
  UpdateStrategy& update = workload.update;
  const bool deployment = workload.kind == WorkloadKind::kDeployment;
  if (!deployment) {
    update.max_unavailable = {1, false};
    update.max_surge = {0, false};
  }
  const json::object& strategy = fields::child(spec, deployment ? "strategy" : "updateStrategy");
  const json::object& rolling = fields::child(strategy, "rollingUpdate");
  update.type = enum_names::kStrategy.parse(fields::text(strategy, "type"));
  update.max_unavailable = read::int_or_percent(rolling, "maxUnavailable").value_or(update.max_unavailable);
  update.max_surge = read::int_or_percent(rolling, "maxSurge").value_or(update.max_surge);
  update.partition = read::count(rolling, "partition").value_or(0);
  update.paused = fields::is_true(spec, "paused");
  update.history_limit = read::count(spec, "revisionHistoryLimit").value_or(update.history_limit);
  update.progress_deadline = read::seconds(spec, "progressDeadlineSeconds").value_or(update.progress_deadline);
}

ClaimTemplate decode_claim_template(const json::object& claim) {
  ClaimTemplate decoded{read::meta(claim), read::claim_spec(claim)};
  decoded.meta.source = canonical_json(claim);
  return decoded;
}

StatefulSetSpec decode_stateful(const json::object& spec) {
  const json::object& retention = fields::child(spec, "persistentVolumeClaimRetentionPolicy");
  return {.parallel = fields::text(spec, "podManagementPolicy") == "Parallel",
          .first_ordinal = read::count(fields::child(spec, "ordinals"), "start").value_or(0),
          .service_name = read::symbol(spec, "serviceName"),
          .claim_templates = read::list(spec, "volumeClaimTemplates", decode_claim_template),
          .delete_claims_when_deleted = fields::text(retention, "whenDeleted") == "Delete",
          .delete_claims_when_scaled = fields::text(retention, "whenScaled") == "Delete"};
}

DisruptionRule decode_disruption_rule(const json::object& job_spec) {
  using Action = DisruptionRule::Action;
  std::optional<DisruptionRule> first;
  int index = 0;
  fields::each(fields::child(job_spec, "podFailurePolicy"), "rules", [&](const json::object& rule) {
    fields::each(rule, "onPodConditions", [&](const json::object& condition) {
      const std::string_view status = fields::text(condition, "status");
      if (first || fields::text(condition, "type") != "DisruptionTarget" || (!status.empty() && status != "True"))
        return;
      const std::string_view action = fields::text(rule, "action");
      first = {action == "Ignore"      ? Action::kIgnore
               : action == "FailJob"   ? Action::kFailJob
               : action == "FailIndex" ? Action::kFailIndex
                                       : Action::kCount,
               index};
    });
    ++index;
  });
  return first.value_or(DisruptionRule{});
}

JobSpec decode_job(const json::object& spec) {
  JobSpec job{.parallelism = read::count(spec, "parallelism").value_or(1),
              .completions = read::count(spec, "completions"),
              .backoff_limit = read::count(spec, "backoffLimit").value_or(6),
              .indexed = fields::text(spec, "completionMode") == "Indexed",
              .suspend = fields::is_true(spec, "suspend"),
              .manual_selector = fields::is_true(spec, "manualSelector"),
              .replace_only_failed = fields::text(spec, "podReplacementPolicy") == "Failed",
              .on_disruption = decode_disruption_rule(spec),
              .active_deadline = read::seconds(spec, "activeDeadlineSeconds"),
              .ttl_after_finished = read::seconds(spec, "ttlSecondsAfterFinished")};
  // A CronJob's template has no defaults until a Job is made from it.
  if (!job.completions && !fields::has(spec, "parallelism")) job.completions = 1;
  return job;
}

CronJobSpec decode_cron(const json::object& spec) {
  const json::object& job = fields::child(spec, "jobTemplate", "metadata");
  return {.schedule = std::string(fields::text(spec, "schedule")),
          .time_zone = std::string(fields::text(spec, "timeZone")),
          .concurrency = enum_names::kConcurrency.parse(fields::text(spec, "concurrencyPolicy")),
          .suspend = fields::is_true(spec, "suspend"),
          .starting_deadline = read::seconds(spec, "startingDeadlineSeconds"),
          .successful_history = read::count(spec, "successfulJobsHistoryLimit").value_or(3),
          .failed_history = read::count(spec, "failedJobsHistoryLimit").value_or(1),
          .job_labels = read::labels(job, "labels"),
          .job_annotations = read::labels(job, "annotations")};
}

WorkloadStatus decode_workload_status(const json::object& status, WorkloadKind kind) {
  const bool cron = kind == WorkloadKind::kCronJob;
  WorkloadStatus decoded{.observed_generation = read::count(status, "observedGeneration").value_or(0),
                         .current_revision = read::symbol(status, "currentRevision"),
                         .update_revision = read::symbol(status, "updateRevision"),
                         .completed_indexes = std::string(fields::text(status, "completedIndexes")),
                         .started = read::instant(status, cron ? "lastScheduleTime" : "startTime"),
                         .completed = read::instant(status, cron ? "lastSuccessfulTime" : "completionTime"),
                         .conditions = read::list(status, "conditions", decode_workload_condition)};
  for (const enum_names::StatusCount& field : enum_names::status_counts(kind)) {
    decoded.*field.member = read::count(status, field.key).value_or(0);
  }
  return decoded;
}

}  // namespace

void decode_workload(const json::object& body, PodSpecs& specs, Workload& workload) {
  const WorkloadKind kind = workload.kind;
  const json::object& outer = fields::child(body, "spec");
  const json::object& spec = kind == WorkloadKind::kCronJob ? fields::child(outer, "jobTemplate", "spec") : outer;
  const json::object& pod = fields::child(spec, "template");
  const json::object& pod_metadata = fields::child(pod, "metadata");

  workload.replicas = read::count(spec, "replicas").value_or(1);
  workload.min_ready = read::seconds(spec, "minReadySeconds").value_or(0s);
  workload.selector = kind == WorkloadKind::kReplicationController
                          ? LabelSelector{read::labels(spec, "selector")}
                          : read::selector(spec, "selector").value_or(LabelSelector{});
  workload.pod = {workload.meta.ns, read::labels(pod_metadata, "labels"), read::labels(pod_metadata, "annotations"),
                  specs.decode(fields::child(pod, "spec"))};
  if (!workload.meta.uid.empty()) workload.loaded_pod = workload.pod;

  if (kind == WorkloadKind::kDeployment || kind == WorkloadKind::kStatefulSet || kind == WorkloadKind::kDaemonSet) {
    decode_strategy(spec, workload);
  }
  if (kind == WorkloadKind::kStatefulSet) workload.stateful = decode_stateful(spec);
  if (kind == WorkloadKind::kJob || kind == WorkloadKind::kCronJob) workload.job = decode_job(spec);
  if (kind == WorkloadKind::kCronJob) workload.cron = decode_cron(outer);
  if (const json::object* status = fields::object(body, "status")) {
    workload.status = decode_workload_status(*status, kind);
  }
}

}  // namespace stowage::codec
