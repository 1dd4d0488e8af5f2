#include "codec/decode/decode.h"

#include <absl/strings/str_split.h>

#include "base/overloaded.h"
#include "codec/decode/canonical.h"
#include "codec/decode/devices.h"
#include "codec/decode/enum_names.h"
#include "codec/decode/field_readers.h"
#include "codec/decode/objects.h"

namespace stowage::codec {
namespace {

ContainerPort decode_port(const json::object& port) {
  return {read::count(port, "containerPort").value_or(0), read::count(port, "hostPort").value_or(0),
          read::symbol(port, "protocol"), read::symbol(port, "hostIP")};
}

Container decode_container(const json::object& container) {
  const json::object& resources = fields::child(container, "resources");
  return {.name = read::symbol(container, "name"),
          .image = read::symbol(container, "image"),
          .requests = read::resources(resources, "requests"),
          .limits = read::resources(resources, "limits"),
          .ports = read::list(container, "ports", decode_port)};
}

Container decode_init_container(const json::object& container) {
  Container init = decode_container(container);
  init.sidecar = fields::text(container, "restartPolicy") == "Always";
  return init;
}

PodAffinityTerm decode_affinity_term(const json::object& term) {
  return {.selector = read::selector(term, "labelSelector"),
          .namespaces = read::symbols(term, "namespaces"),
          .namespace_selector = read::selector(term, "namespaceSelector"),
          .topology_key = read::symbol(term, "topologyKey"),
          .match_label_keys = read::symbols(term, "matchLabelKeys"),
          .mismatch_label_keys = read::symbols(term, "mismatchLabelKeys")};
}

PodAffinity decode_pod_affinity(const json::object& affinity) {
  return {read::list(affinity, enum_names::kRequired, decode_affinity_term),
          read::list(affinity, enum_names::kPreferred, [](const json::object& weighted) {
            PodAffinityTerm term = decode_affinity_term(fields::child(weighted, "podAffinityTerm"));
            term.weight = read::count(weighted, "weight").value_or(0);
            return term;
          })};
}

// Nothing for a volume that bears on neither placement nor eviction.
std::optional<Volume> decode_volume(const json::object& volume) {
  const auto typed = [&](Volume::Type type, const json::object& fields_of_type, std::string_view source_key) {
    return Volume{.name = read::symbol(volume, "name"),
                  .type = type,
                  .source = read::symbol(fields_of_type, source_key),
                  .read_only = fields::is_true(fields_of_type, "readOnly")};
  };
  if (const auto* claim = fields::object(volume, "persistentVolumeClaim")) {
    return typed(Volume::Type::kClaim, *claim, "claimName");
  }
  if (const auto* image = fields::object(volume, "image")) return typed(Volume::Type::kImage, *image, "reference");
  if (const auto* path = fields::object(volume, "hostPath")) return typed(Volume::Type::kLocal, *path, "path");
  if (const auto* dir = fields::object(volume, "emptyDir");
      dir != nullptr && fields::text(*dir, "medium") != "Memory") {
    return typed(Volume::Type::kLocal, *dir, "");
  }
  if (const auto* claim = fields::object(volume, "ephemeral", "volumeClaimTemplate")) {
    Volume ephemeral = typed(Volume::Type::kEphemeral, *claim, "");
    ephemeral.claim_template = std::make_shared<const ClaimSpec>(read::claim_spec(*claim));
    return ephemeral;
  }
  for (const enum_names::DiskField& field : enum_names::kInlineDisks) {
    const json::object* found = fields::object(volume, field.type);
    if (found == nullptr) continue;
    Volume disk = typed(Volume::Type::kDisk, *found, field.id);
    disk.driver = Symbol(field.type);
    if (field.type == "rbd") disk.source = Symbol(read::symbol(*found, "pool").str() + "/" + disk.source.str());
    return disk;
  }
  return std::nullopt;
}

// A preStop hook's `sleep` action, or the `sleep N` that older manifests run in its place.
Duration pre_stop_sleep_of(const json::object& container) {
  const json::object& hook = fields::child(container, "lifecycle", "preStop");
  if (const std::optional<Duration> sleep = read::seconds(fields::child(hook, "sleep"), "seconds")) return *sleep;
  std::vector<std::string> words;
  if (const json::array* command = fields::array(fields::child(hook, "exec"), "command")) {
    for (const json::value& part : *command) {
      for (const absl::string_view word :
           absl::StrSplit(std::string(fields::text(part)), absl::ByAnyChar(" ;\n"), absl::SkipEmpty()))
        words.emplace_back(word.data(), word.size());
    }
  }
  Duration total{0};
  for (size_t i = 0; i + 1 < words.size(); ++i) {
    if (words[i] != "sleep" && !words[i].ends_with("/sleep")) continue;
    const std::string& time = words[i + 1];
    total += std::clamp<Duration>(parse_duration(time).value_or(parse_duration(time + "s").value_or(0s)), 0s, 24h);
  }
  return total;
}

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
              .ttl_after_finished = read::seconds(spec, "ttlSecondsAfterFinished"),
              .backoff_limit_per_index = read::count(spec, "backoffLimitPerIndex"),
              .max_failed_indexes = read::count(spec, "maxFailedIndexes"),
              .managed_by = read::symbol(spec, "managedBy")};
  job.success_rules = read::list(fields::child(spec, "successPolicy"), "rules", [](const json::object& rule) {
    return SuccessRule{std::string(fields::text(rule, "succeededIndexes")), read::count(rule, "succeededCount")};
  });
  if (job.backoff_limit_per_index && !fields::has(spec, "backoffLimit")) job.backoff_limit = INT32_MAX;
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
                         .failed_indexes = std::string(fields::text(status, "failedIndexes")),
                         .started = read::instant(status, cron ? "lastScheduleTime" : "startTime"),
                         .completed = read::instant(status, cron ? "lastSuccessfulTime" : "completionTime"),
                         .conditions = read::list(status, "conditions", decode_workload_condition)};
  for (const enum_names::StatusCount& field : enum_names::status_counts(kind)) {
    decoded.*field.member = read::count(status, field.key).value_or(0);
  }
  return decoded;
}

}  // namespace

PodSpec decode_pod_spec(const json::object& spec) {
  const json::object& affinity = fields::child(spec, "affinity");
  const json::object& resources = fields::child(spec, "resources");
  PodSpec pod{.containers = read::list(spec, "containers", decode_container),
              .init_containers = read::list(spec, "initContainers", decode_init_container),
              .pod_requests = read::resources(resources, "requests"),
              .pod_limits = read::resources(resources, "limits"),
              .overhead = read::resources(spec, "overhead"),
              .node_name = read::symbol(spec, "nodeName"),
              .node_selector = read::labels(spec, "nodeSelector"),
              .node_affinity = read::node_affinity(fields::child(affinity, "nodeAffinity")),
              .pod_affinity = decode_pod_affinity(fields::child(affinity, "podAffinity")),
              .pod_anti_affinity = decode_pod_affinity(fields::child(affinity, "podAntiAffinity")),
              .tolerations = read::list(spec, "tolerations", read::toleration),
              .spread = read::list(spec, "topologySpreadConstraints", read::spread_constraint),
              .scheduling_gates = read::list(spec, "schedulingGates",
                                             [](const json::object& gate) { return read::symbol(gate, "name"); }),
              .scheduler_name = read::symbol(spec, "schedulerName"),
              .scheduling_group = read::symbol(fields::child(spec, "schedulingGroup"), "podGroupName"),
              .priority_class = read::symbol(spec, "priorityClassName"),
              .priority = read::count(spec, "priority"),
              .preemption_policy = enum_names::kPreemption.parse(fields::text(spec, "preemptionPolicy")),
              .runtime_class = read::symbol(spec, "runtimeClassName"),
              .restart_policy = enum_names::kRestart.parse(fields::text(spec, "restartPolicy")),
              .termination_grace = read::seconds(spec, "terminationGracePeriodSeconds").value_or(30s),
              .active_deadline = read::seconds(spec, "activeDeadlineSeconds"),
              .host_network = fields::is_true(spec, "hostNetwork"),
              .resource_claims = read::list(spec, "resourceClaims", decode_pod_resource_claim)};
  fields::each(spec, "containers", [&](const json::object& container) {
    pod.pre_stop_sleep = std::max(pod.pre_stop_sleep, pre_stop_sleep_of(container));
  });
  fields::each(spec, "volumes", [&](const json::object& volume) {
    if (std::optional<Volume> typed = decode_volume(volume)) pod.volumes.push_back(std::move(*typed));
  });
  return pod;
}

std::shared_ptr<const PodSpec> PodSpecs::decode(const json::object& spec) {
  const std::string_view text = canonical_text(spec);
  if (const auto known = by_text_.find(text); known != by_text_.end()) return known->second;
  auto decoded = std::make_shared<PodSpec>(decode_pod_spec(spec));
  decoded->source = RawJson(std::string(text));
  by_text_.emplace(decoded->source.view(), decoded);
  return decoded;
}

void decode_workload(const json::object& body, PodSpecs& specs, Workload& workload) {
  const WorkloadKind kind = workload.kind;
  if (kind == WorkloadKind::kVolcanoJob) return decode_volcano_job(body, workload);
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

OwnerRef decode_owner(const json::object& body) {
  const json::object& metadata = fields::child(body, "metadata");
  OwnerRef owner;
  fields::each(metadata, "ownerReferences", [&](const json::object& reference) {
    if (!fields::is_true(reference, "controller")) return;
    owner = {
        read::symbol(reference, "apiVersion"), read::symbol(reference, "kind"), read::symbol(reference, "name"),
        read::symbol(reference, "uid"),
        enum_names::kOwnerState.parse(fields::text(fields::child(metadata, "annotations"), enum_names::kAbsentOwner))};
  });
  return owner;
}

std::string qualified_kind(const json::object& body) {
  std::string kind(fields::text(body, "kind"));
  const std::string_view group = api_group(fields::text(body, "apiVersion"));
  return group.empty() ? kind : kind.append(".").append(group);
}

WorkloadKind workload_kind(std::string_view api_version, std::string_view kind) {
  const std::string_view group = api_group(api_version);
  for (uint8_t i = 0; i < static_cast<uint8_t>(WorkloadKind::kCustom); ++i) {
    const auto known = static_cast<WorkloadKind>(i);
    if (name_of(known) == kind && (group == api_group(api_version_of(known)) || group == "extensions")) return known;
  }
  return WorkloadKind::kCustom;
}

Decoded blank_record(const json::object& body) {
  const std::string_view api_version = fields::text(body, "apiVersion");
  const std::string_view kind = fields::text(body, "kind");
  if (const WorkloadKind known = workload_kind(api_version, kind); known != WorkloadKind::kCustom) {
    return Workload{.kind = known};
  }
  if (kind == "Event" && (api_group(api_version).empty() || api_group(api_version) == "events.k8s.io")) return Event{};
  const auto blank = [&]<class Row>(Id<Row>) -> Decoded {
    if constexpr (std::is_same_v<Row, Unstructured> || std::is_same_v<Row, ProvisioningPolicy> ||
                  std::is_same_v<Row, NodeClass> || std::is_same_v<Row, PodGroup> || std::is_same_v<Row, KueueObject>) {
      return Row{.kind = Symbol(qualified_kind(body))};
    } else {
      return Decoded(std::in_place_type<std::conditional_t<std::is_same_v<Row, Pod>, DecodedPod, Row>>);
    }
  };
  const KindTraits* traits = kinds::find(api_version, kind);
  return std::visit(blank, traits != nullptr ? traits->table : Id<Unstructured>{});
}

Decoded decode(json::object& body, const RawJson& source, PodSpecs& specs) {
  const auto read_meta = [&](ObjectMeta& meta) {
    meta = read::meta(body);
    meta.source = source;
  };
  Decoded record = blank_record(body);
  std::visit(Overloaded{[&](DecodedPod& pod) { pod = decode_pod(body, specs); },
                        [&](Event& event) { event = decode_event(body); },
                        [&](Workload& workload) {
                          read_meta(workload.meta);
                          if (workload.kind == WorkloadKind::kRollout) return decode_rollout(body, specs, workload);
                          decode_workload(body, specs, workload);
                        },
                        [&](auto& row) {
                          read_meta(row.meta);
                          decode_fields(body, row);
                        }},
             record);
  return record;
}

Instant newest_timestamp(const json::object& body) {
  Instant newest = kInfinitePast;
  const auto see = [&](const json::object& parent, std::initializer_list<std::string_view> keys) {
    for (const std::string_view key : keys) newest = std::max(newest, read::instant(parent, key, kInfinitePast));
  };
  const json::object& metadata = fields::child(body, "metadata");
  see(metadata, {"creationTimestamp"});
  // A deletion time is the end of a grace period, and so may lie ahead.
  if (const std::optional<Duration> grace = read::seconds(metadata, "deletionGracePeriodSeconds")) {
    newest = std::max(newest, read::instant(metadata, "deletionTimestamp", kInfinitePast) - std::max(*grace, 0ms));
  }
  if (const json::object* status = fields::object(body, "status")) {
    see(*status,
        {"startTime", "completionTime", "lastScheduleTime", "lastScaleTime", "lastPodEventTime", "lastActiveTime"});
    fields::each(*status, "conditions", [&](const json::object& condition) {
      see(condition, {"lastTransitionTime", "lastHeartbeatTime", "lastUpdateTime"});
    });
  }
  return newest;
}

}  // namespace stowage::codec
