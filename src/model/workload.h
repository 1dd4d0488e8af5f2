#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/meta.h"
#include "model/pod.h"
#include "model/usage_profile.h"

namespace stowage {

struct Injection;    // model/injection.h
struct RolloutSpec;  // model/rollout.h

enum class WorkloadKind : uint8_t {
  kDeployment,
  kReplicaSet,
  kReplicationController,
  kStatefulSet,
  kDaemonSet,
  kJob,
  kCronJob,
  kRollout,  // of Argo Rollouts
  kVolcanoJob,
  kCustom,  // known only from an owner reference
};

std::string_view name_of(WorkloadKind kind);
std::string_view api_version_of(WorkloadKind kind);
// The kind under which the cluster files a workload. A Volcano Job's has its group, so that a Job may have its name.
Symbol filed_kind(std::string_view api_version, std::string_view kind);
Symbol filed_kind(WorkloadKind kind);
// Reads kubectl's spellings: "Deployment", "deployments", "deploy", "deployment.apps".
std::optional<WorkloadKind> parse_workload_kind(std::string_view text);
// True for the kinds that have a ReplicaSet for each revision of their template.
inline bool makes_replica_sets(WorkloadKind kind) {
  return kind == WorkloadKind::kDeployment || kind == WorkloadKind::kRollout;
}
// The label that tells the revisions of such a kind apart.
inline Symbol template_hash_label(WorkloadKind kind) {
  return Symbol(kind == WorkloadKind::kRollout ? "rollouts-pod-template-hash" : "pod-template-hash");
}

inline bool is_job(WorkloadKind kind) { return kind == WorkloadKind::kJob || kind == WorkloadKind::kVolcanoJob; }

enum class OwnerState : uint8_t {
  kPresent,
  // The next two stand for an owner that the input names and lacks. Neither is written out.
  kAssumed,  // taken to exist: it replaces its pods, with the template, selector and count found from them
  kMissing,  // known not to exist: it does nothing, and its pods stay
};

struct VolcanoJobSpec;  // model/volcano_job.h

struct UpdateStrategy {
  enum class Type : uint8_t { kRolling, kRecreate, kOnDelete };

  Type type = Type::kRolling;
  IntOrPercent max_unavailable{25, true};
  IntOrPercent max_surge{25, true};
  int partition = 0;
  bool paused = false;
  int history_limit = 10;
  Duration progress_deadline = 600s;
};

struct ClaimTemplate {
  ObjectMeta meta;
  ClaimSpec spec;
};

struct StatefulSetSpec {
  bool parallel = false;
  int first_ordinal = 0;
  Symbol service_name;
  std::vector<ClaimTemplate> claim_templates;
  bool delete_claims_when_deleted = false;
  bool delete_claims_when_scaled = false;
};

// The rule of a podFailurePolicy that matches a pod with the DisruptionTarget condition.
struct DisruptionRule {
  enum class Action : uint8_t { kCount, kIgnore, kFailJob, kFailIndex };

  Action action = Action::kCount;
  int index = 0;
};

// A rule of a successPolicy. It has one of the two, or both.
struct SuccessRule {
  std::string indexes;
  std::optional<int> count;
};

struct JobSpec {
  int parallelism = 1;
  std::optional<int> completions;
  int backoff_limit = 6;
  bool indexed = false;
  bool suspend = false;
  bool manual_selector = false;
  bool replace_only_failed = false;  // podReplacementPolicy: Failed
  DisruptionRule on_disruption;
  std::optional<Duration> active_deadline;
  std::optional<Duration> ttl_after_finished;
  std::optional<int> backoff_limit_per_index;
  std::optional<int> max_failed_indexes;
  std::vector<SuccessRule> success_rules;
  Symbol managed_by;

  bool is_managed_elsewhere() const { return !managed_by.empty() && managed_by != "kubernetes.io/job-controller"; }
};

struct CronJobSpec {
  enum class Concurrency : uint8_t { kAllow, kForbid, kReplace };

  std::string schedule;
  std::string time_zone;
  Concurrency concurrency = Concurrency::kAllow;
  bool suspend = false;
  std::optional<Duration> starting_deadline;
  int successful_history = 3;
  int failed_history = 1;
  Labels job_labels;
  Labels job_annotations;
};

struct WorkloadCondition {
  Symbol type;
  bool status = true;
  Symbol reason;
  std::string message;
  Instant changed = kNever;
  Instant updated = kNever;
  bool is_unknown = false;  // the status is Unknown, and `status` is false
  friend bool operator==(const WorkloadCondition&, const WorkloadCondition&) = default;
};

// Each kind uses the fields that its Kubernetes status has.
struct WorkloadStatus {
  int64_t observed_generation = 0;
  int replicas = 0;  // a DaemonSet's currentNumberScheduled, a Job's active
  int ready = 0;
  int available = 0;
  int updated = 0;
  int desired = 0;  // a DaemonSet's desiredNumberScheduled
  int misscheduled = 0;
  int current = 0;          // a StatefulSet's currentReplicas
  Symbol current_revision;  // a Rollout's stableRS
  Symbol update_revision;   // a Rollout's currentPodHash
  int step = 0;             // the index of a Rollout's current step
  bool aborted = false;     // a Rollout's abort
  int succeeded = 0;
  int failed = 0;
  std::string completed_indexes;
  std::string failed_indexes;
  Instant started = kNever;    // a Job's startTime, a CronJob's lastScheduleTime, a Rollout's present pause
  Instant completed = kNever;  // a Job's completionTime, a CronJob's lastSuccessfulTime
  std::vector<WorkloadCondition> conditions;
  Symbol phase;  // a Volcano Job's
  friend bool operator==(const WorkloadStatus&, const WorkloadStatus&) = default;
};

// Anything that owns pods. One record serves every kind, so that an owner is one id.
struct Workload {
  ObjectMeta meta;
  WorkloadKind kind = WorkloadKind::kDeployment;
  OwnerState owner_state = OwnerState::kPresent;
  Symbol custom_kind;  // kCustom only, as the owner reference gave them
  Symbol custom_api_version;
  // kCustom only: the input shows what one more replica would be. Its `status.replicas` is the count last acted on.
  bool has_scale = false;
  WorkloadId owner;

  int replicas = 1;
  LabelSelector selector;
  PodTemplate pod;  // before admission; its spec is null when nothing tells what the pods look like
  // The template that its loaded pods count as made from. It differs from `pod` only when a manifest was applied
  // over a dump's copy, which is what starts a rollout. Unset for a workload that came without a uid.
  std::optional<PodTemplate> loaded_pod;
  // What admission added to its running pods, if anything. It holds for the workloads that it owns too.
  std::shared_ptr<const Injection> injection;
  Duration min_ready{0};
  UpdateStrategy update;
  StatefulSetSpec stateful;
  JobSpec job;  // a CronJob's too
  CronJobSpec cron;
  std::shared_ptr<const RolloutSpec> rollout;  // set for kRollout
  WorkloadStatus status;
  std::shared_ptr<const VolcanoJobSpec> volcano;  // set for a kVolcanoJob of the input; `pod` is its first task's
  // From a `load` step, and no part of the object. Its time series count from `usage_since`.
  std::shared_ptr<const UsageProfile> usage;
  Instant usage_since = kNever;

  std::string_view kind_name() const { return kind == WorkloadKind::kCustom ? custom_kind.view() : name_of(kind); }
};

// True for a Job from `kubectl create job --from=cronjob/NAME`. The CronJob owns it, but does not count it as active.
inline bool is_started_by_hand(const Workload& job) {
  return job.meta.annotations.get(Symbol("cronjob.kubernetes.io/instantiate")) == "manual";
}

}  // namespace stowage
