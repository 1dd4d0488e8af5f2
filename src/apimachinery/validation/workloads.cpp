#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <charconv>
#include <sstream>

#include "apimachinery/validation/rules.h"
#include "base/input_limits.h"

namespace stowage::apimachinery::validation {
namespace {

void check_pod_count(const FieldValidator& spec, std::string_view key) {
  spec.at_least(key, 0);
  if (spec.integer(key).value_or(0) <= input_limits::kPods) return;
  spec.invalid(key, fmt::format("is beyond any real cluster, and Stowage's limit of {}", input_limits::kPods),
               "check the number: the largest clusters run about 2,000,000 pods");
}

// Returns whether there is a template.
bool check_template(const FieldValidator& spec, Words restart_policies) {
  if (!spec.require("template", "describe the pods under template, with their metadata and spec")) return false;
  const FieldValidator pod = spec.child("template");
  check_pod(pod, PodRole::kTemplate, fields::array(spec.object(), "volumeClaimTemplates"));
  if (spec.admitted()) return true;
  const FieldValidator pod_spec = pod.child("spec");
  if (spec.verbatim() && restart_policies.size() > 1 && pod_spec.text("restartPolicy") == "Always") {
    pod_spec.missing("restartPolicy", R"(valid values: "OnFailure", "Never")", "");
  } else {
    pod_spec.one_of("restartPolicy", restart_policies);
  }
  return true;
}

void refuse_template_labels(const FieldValidator& spec) {
  const FieldValidator pod = spec.child("template");
  const FieldValidator metadata = pod.child("metadata");
  const FieldValidator labels = metadata.child("labels");
  labels.invalid_at(labels.path(), labels ? json::value(labels.object()) : json::value(),
                    "`selector` does not match template `labels`",
                    "give the template every label that the selector asks for");
}

// Returns whether there is one. To Kubernetes an absent selector also matches nothing.
bool require_selector(const FieldValidator& spec, std::string_view fix) {
  if (spec.require("selector", fix)) return true;
  if (spec.verbatim()) refuse_template_labels(spec);
  return false;
}

void check_selects_template(const FieldValidator& spec) {
  const FieldValidator selector = spec.child("selector");
  const FieldValidator pod = spec.child("template");
  const FieldValidator metadata = pod.child("metadata");
  const FieldValidator labels = metadata.child("labels");
  check_label_selector(selector);
  if (!pod || (spec.admitted() && !labels) || selector_matches(selector, labels.object())) return;
  refuse_template_labels(spec);
}

// The rules shared by the workloads whose pods run for ever.
void check_long_running(const FieldValidator& spec, std::string_view kind) {
  check_pod_count(spec, "replicas");
  spec.at_least("minReadySeconds", 0);
  if (!check_template(spec, {"Always"}) || spec.admitted()) return;
  const json::object* pod_spec = fields::object(spec.object(), "template", "spec");
  if (pod_spec == nullptr || !fields::has(*pod_spec, "activeDeadlineSeconds")) return;
  const FieldValidator pod = spec.child("template");
  const FieldValidator at = pod.child("spec");
  at.forbidden("activeDeadlineSeconds",
               fmt::format("activeDeadlineSeconds in {} is not Supported",
                           kind == "Deployment" && spec.verbatim() ? "ReplicaSet" : kind),
               "remove it, or use a Job");
}

void check_selecting_workload(const FieldValidator& body) {
  const FieldValidator spec = body.child("spec");
  check_long_running(spec, body.text("kind"));
  constexpr std::string_view kFix = "add selector: {matchLabels: ...} with the template's labels";
  if (!require_selector(spec, kFix)) return;
  if (!spec.admitted() && selector_is_empty(spec.child("selector"))) {
    spec.invalid("selector", "empty selector is invalid for " + absl::AsciiStrToLower(std::string(body.text("kind"))),
                 kFix);
  }
  check_selects_template(spec);
}

// Returns maxSurge and maxUnavailable.
std::pair<int64_t, int64_t> check_rolling_update(const FieldValidator& rolling, bool surge_at_most_all) {
  const std::optional<int64_t> surge = check_count_or_percent(rolling, "maxSurge", surge_at_most_all);
  const std::optional<int64_t> unavailable = check_count_or_percent(rolling, "maxUnavailable");
  if (surge == 0 && unavailable == 0) {
    rolling.invalid("maxUnavailable", "may not be 0 when `maxSurge` is 0", "raise one of them, or no rollout can move");
  }
  return {surge.value_or(0), unavailable.value_or(0)};
}

void check_no_rolling_update(const FieldValidator& strategy, std::string_view type) {
  if (strategy.text("type") != type || !strategy.has("rollingUpdate") || strategy.admitted()) return;
  strategy.forbidden("rollingUpdate", fmt::format("may not be specified when strategy `type` is '{}'", type),
                     "remove rollingUpdate");
}

void check_job_spec(const FieldValidator& spec) {
  for (const std::string_view key : {"completions", "backoffLimit", "backoffLimitPerIndex", "maxFailedIndexes",
                                     "activeDeadlineSeconds", "ttlSecondsAfterFinished"}) {
    spec.at_least(key, 0);
  }
  spec.at_least("parallelism", 0);
  if (spec.integer("completions").value_or(INT64_MAX) > input_limits::kPods) {
    check_pod_count(spec, "parallelism");
  }
  spec.one_of("completionMode", {"NonIndexed", "Indexed"});
  spec.one_of("podReplacementPolicy", {"Failed", "TerminatingOrFailed"});
  if (spec.text("completionMode") == "Indexed") {
    spec.require("completions", "say how many indexes there are", "when completion mode is Indexed");
  } else if (spec.has("backoffLimitPerIndex")) {
    spec.invalid("backoffLimitPerIndex", "requires indexed completion mode", "add completionMode: Indexed");
  }
  if (spec.has("podFailurePolicy")) {
    check_template(spec, {"Never"});
  } else {
    check_template(spec, {"OnFailure", "Never"});
  }
}

void check_name_length(const FieldValidator& body, size_t max_length) {
  const FieldValidator metadata = body.child("metadata");
  if (body.admitted() || metadata.text("name").size() <= max_length) return;
  metadata.invalid("name", fmt::format("must be no more than {} characters", max_length), "shorten it");
}

void check_schedule(const FieldValidator& spec) {
  constexpr std::string_view kFix = R"(write minute, hour, day, month and weekday, as in "0 3 * * *")";
  if (!spec.require("schedule", kFix) || spec.admitted()) return;
  const std::string_view schedule = spec.text("schedule");
  if (schedule.starts_with("TZ=") || schedule.starts_with("CRON_TZ=")) {
    return spec.invalid("schedule", "cannot use TZ or CRON_TZ in schedule, use timeZone field instead",
                        "put the zone in timeZone");
  }
  std::istringstream words{std::string(schedule)};
  int count = 0;
  for (std::string word; words >> word;) ++count;
  if (schedule[0] != '@' && count != 5)
    spec.invalid("schedule", fmt::format("expected exactly 5 fields, found {}: [{}]", count, schedule), kFix);
}

}  // namespace

std::optional<int64_t> check_count_or_percent(const FieldValidator& parent, std::string_view key, bool at_most_all) {
  const json::value* value = fields::find(parent.object(), key);
  if (value == nullptr || !value->is_string()) {
    parent.at_least(key, 0);
    return parent.integer(key);
  }
  const std::string_view text = fields::text(*value);
  uint32_t percent = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), percent);
  if (error != std::errc{} || std::string_view(end, text.end() - end) != "%") {
    parent.invalid(
        key,
        fmt::format("a valid percent string must be a numeric string followed by an ending '%'{}",
                    parent.verbatim() ? " (e.g. '1%',  or '93%', regex used for validation is '[0-9]+%')" : ""),
        "write a percentage like 25%, or a number without quotes");
    return std::nullopt;
  }
  if (at_most_all && percent > 100) parent.invalid(key, "must not be greater than 100%", "write 100% or less");
  return percent;
}

void check_deployment(const FieldValidator& body) {
  const FieldValidator spec = body.child("spec");
  check_selecting_workload(body);
  const FieldValidator strategy = spec.child("strategy");
  strategy.one_of("type", {"Recreate", "RollingUpdate"});
  check_no_rolling_update(strategy, "Recreate");
  check_rolling_update(strategy.child("rollingUpdate"), false);
  spec.at_least("revisionHistoryLimit", 0);
  const std::optional<int64_t> deadline = spec.integer("progressDeadlineSeconds");
  if (deadline && *deadline <= spec.integer("minReadySeconds").value_or(0) && !spec.admitted()) {
    spec.invalid("progressDeadlineSeconds", "must be greater than minReadySeconds", "raise progressDeadlineSeconds");
  }
}

void check_replica_set(const FieldValidator& body) { check_selecting_workload(body); }

void check_replication_controller(const FieldValidator& body) {
  const FieldValidator spec = body.child("spec");
  check_long_running(spec, body.text("kind"));
  if (spec.admitted()) return;
  if (spec.size("selector") == 0) spec.missing("selector", "", "give the template some labels");
  const json::object* labels = fields::object(spec.object(), "template", "metadata", "labels");
  spec.each_value("selector", [&](const json::value& wanted, const schema::FieldPath& at) {
    if (labels != nullptr && labels->contains(at.name) && labels->at(at.name) == wanted) return;
    spec.invalid_at(at, wanted, "`selector` does not match template `labels`", "give the template this label");
  });
}

void check_stateful_set(const FieldValidator& body) {
  const FieldValidator spec = body.child("spec");
  check_selecting_workload(body);
  spec.one_of("podManagementPolicy", {"OrderedReady", "Parallel"});
  spec.format("serviceName", kDnsLabel);
  const FieldValidator strategy = spec.child("updateStrategy");
  strategy.one_of("type", {"RollingUpdate", "OnDelete"});
  check_no_rolling_update(strategy, "OnDelete");
  const FieldValidator rolling = strategy.child("rollingUpdate");
  rolling.at_least("partition", 0);
  const FieldValidator ordinals = spec.child("ordinals");
  ordinals.at_least("start", 0);
  const FieldValidator retention = spec.child("persistentVolumeClaimRetentionPolicy");
  for (const std::string_view key : {"whenDeleted", "whenScaled"}) retention.one_of(key, {"Retain", "Delete"});
  spec.each("volumeClaimTemplates", [](const FieldValidator& claim) { check_claim_spec(claim.child("spec")); });
}

void check_daemon_set(const FieldValidator& body) {
  const FieldValidator spec = body.child("spec");
  check_selecting_workload(body);
  spec.at_least("revisionHistoryLimit", 0);
  const FieldValidator strategy = spec.child("updateStrategy");
  strategy.one_of("type", {"RollingUpdate", "OnDelete"});
  if (strategy.text("type") != "RollingUpdate") return;
  const FieldValidator rolling = strategy.child("rollingUpdate");
  const auto [surge, unavailable] = check_rolling_update(rolling, true);
  if (surge > 0 && unavailable > 0) {
    rolling.invalid("maxSurge", "may not be set when maxUnavailable is non-zero", "add maxUnavailable: 0");
  }
}

void check_job(const FieldValidator& body) {
  const FieldValidator spec = body.child("spec");
  check_name_length(
      body, fields::is_true(spec.object(), "manualSelector") ? kDnsSubdomain.max_length : kLabelValue.max_length);
  check_job_spec(spec);
  if (fields::is_true(spec.object(), "manualSelector")) {
    require_selector(spec, "add a selector, or remove manualSelector");
  } else if (!spec.admitted()) {
    const FieldValidator selector = spec.child("selector");
    selector.each_value("matchLabels", [&](const json::value& /*value*/, const schema::FieldPath& at) {
      if (at.name.ends_with("job-name") || at.name.ends_with("controller-uid")) return;
      spec.invalid("selector", "`selector` not auto-generated", "remove the selector, or add manualSelector: true");
    });
  }
  check_selects_template(spec);
}

void check_cron_job(const FieldValidator& body) {
  // Its jobs' names are 11 characters longer, and must fit a label.
  check_name_length(body, kLabelValue.max_length - 11);
  const FieldValidator spec = body.child("spec");
  check_schedule(spec);
  spec.one_of("concurrencyPolicy", {"Allow", "Forbid", "Replace"});
  for (const std::string_view key :
       {"startingDeadlineSeconds", "successfulJobsHistoryLimit", "failedJobsHistoryLimit"}) {
    spec.at_least(key, 0);
  }
  const FieldValidator job = spec.child("jobTemplate");
  check_job_spec(job.child("spec"));
}

}  // namespace stowage::apimachinery::validation
