#include "codec/decode/pod.h"

#include <charconv>

#include "codec/decode/canonical.h"
#include "codec/decode/decode.h"
#include "codec/decode/enum_names.h"
#include "codec/decode/field_readers.h"
#include "codec/decode/pod_origin.h"
#include "model/disruption.h"

namespace stowage::codec {
namespace {

int32_t whole_number_or(std::string_view text, int32_t otherwise) {
  int32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? number : otherwise;
}

std::shared_ptr<const StatusReason> status_reason_in(const json::object& holder) {
  return std::make_shared<const StatusReason>(
      StatusReason{read::symbol(holder, "reason"), std::string(fields::text(holder, "message"))});
}

bool is_true_condition(const json::object* condition) {
  return condition != nullptr && fields::text(*condition, "status") == "True";
}

void decode_pod_conditions(const json::object& status, Pod& pod) {
  const json::object* scheduled = read::condition(status, "PodScheduled");
  if (pod.has_node()) {
    pod.scheduled =
        is_true_condition(scheduled) ? read::instant(*scheduled, "lastTransitionTime", kInfinitePast) : kInfinitePast;
  } else if (scheduled != nullptr && fields::text(*scheduled, "reason") == "Unschedulable") {
    pod.status_reason = status_reason_in(*scheduled);
  }

  const json::array* conditions = fields::array(status, "conditions");
  const json::object* ready = read::condition(status, "Ready");
  if (pod.has_node() && pod.phase == PodPhase::kRunning) {
    if (conditions == nullptr || conditions->empty()) pod.ready_since = kInfinitePast;
    if (is_true_condition(ready)) pod.ready_since = read::instant(*ready, "lastTransitionTime", kInfinitePast);
  }

  const json::object* disruption = read::condition(status, "DisruptionTarget");
  pod.preempted = pod.is_terminating() && is_true_condition(disruption) &&
                  fields::text(*disruption, "reason") == "PreemptionByScheduler";
}

// Moves the annotations that the engine reads to the typed fields.
void take_annotations(json::object& annotations, DecodedPod& decoded) {
  Pod& pod = decoded.pod;
  pod.mirror = pod.mirror || fields::has(annotations, enum_names::kMirror);
  pod.deletion_cost = whole_number_or(fields::text(annotations, enum_names::kDeletionCost), 0);
  if (fields::has(annotations, enum_names::kDeletionCost)) {
    const std::string cost = std::to_string(pod.deletion_cost);
    const bool is_own = fields::text(annotations, enum_names::kDeletionCost) == cost &&
                        fields::text(annotations, enum_names::kOwnDeletionCost) == cost;
    pod.deletion_cost_owner = is_own ? CostOwner::kStowage : CostOwner::kOther;
  }
  annotations.erase(enum_names::kDeletionCost);
  annotations.erase(enum_names::kOwnDeletionCost);
  annotations.erase(enum_names::kAbsentOwner);
  for (auto* entry = annotations.begin(); entry != annotations.end();) {
    if (entry->key().starts_with("stowage.dev/") || entry->key().starts_with("cluster-autoscaler.kubernetes.io/") ||
        is_disruption_annotation(entry->key())) {
      decoded.shape.annotations.set(Symbol(entry->key()), Symbol(fields::text(entry->value())));
      entry = annotations.erase(entry);
    } else {
      ++entry;
    }
  }
}

// The larger of spec and status counts, or the status alone when the resize cannot be done: determineContainerReqs.
std::vector<ResizingContainer> resizing_containers(const json::object& status, const PodSpec& spec) {
  const json::object* pending = read::condition(status, "PodResizePending");
  const bool is_infeasible =
      (pending != nullptr ? fields::text(*pending, "reason") : fields::text(status, "resize")) == "Infeasible";
  std::vector<ResizingContainer> resizing;
  const auto compare = [&](std::string_view list, const std::vector<Container>& containers, bool only_sidecars) {
    fields::each(status, list, [&](const json::object& reported) {
      if (!fields::has(reported, "resources")) return;
      const auto container = std::ranges::find(containers, read::symbol(reported, "name"), &Container::name);
      if (container == containers.end() || (only_sidecars && !container->sidecar)) return;
      ResourceList counted = is_infeasible ? ResourceList() : container->requests;
      counted.raise_to(read::resources(fields::child(reported, "resources"), "requests"));
      counted.raise_to(read::resources(reported, "allocatedResources"));
      if (counted != container->requests) resizing.push_back({container->name, std::move(counted)});
    });
  };
  compare("containerStatuses", spec.containers, false);
  compare("initContainerStatuses", spec.init_containers, true);
  return resizing;
}

}  // namespace

void decode_pod_status(const json::object& status, Pod& pod) {
  const std::string_view phase = fields::text(status, "phase");
  pod.phase = phase == "Unknown" ? PodPhase::kRunning : enum_names::kPodPhase.parse(phase);
  const bool has_run = pod.has_node() && (pod.phase == PodPhase::kRunning || pod.phase == PodPhase::kSucceeded);
  pod.started = read::instant(status, "startTime", has_run ? kInfinitePast : kNever);
  pod.nominated_node = read::symbol(status, "nominatedNodeName");
  decode_pod_conditions(status, pod);
  if (pod.phase == PodPhase::kFailed)
    pod.status_reason = fields::has(status, "reason") ? status_reason_in(status) : nullptr;

  int64_t restarts = 0;
  Instant last_exit = kInfinitePast;
  fields::each(status, "containerStatuses", [&](const json::object& container) {
    restarts += read::count(container, "restartCount").value_or(0);
    last_exit = std::max(last_exit,
                         read::instant(fields::child(container, "state", "terminated"), "finishedAt", kInfinitePast));
  });
  pod.restarts = static_cast<int32_t>(std::clamp<int64_t>(restarts, 0, INT32_MAX));
  if (pod.is_finished()) pod.finished = last_exit;
}

int32_t pod_ordinal(Symbol owner_kind, std::string_view name, const json::object& annotations) {
  if (owner_kind == "StatefulSet") return whole_number_or(name.substr(name.rfind('-') + 1), -1);
  return owner_kind == "Job" ? whole_number_or(fields::text(annotations, enum_names::kCompletionIndex), -1) : -1;
}

DecodedPod decode_pod(json::object& body, PodSpecs& specs) {
  const Symbol owner_kind = decode_owner(body).kind;
  DecodedPod decoded;
  Pod& pod = decoded.pod;
  PodOrigin origin;

  json::object& metadata = fields::ensure(body, "metadata");
  pod.name = fields::text(metadata, "name");
  pod.created = read::instant(metadata, "creationTimestamp");
  pod.deletion = read::instant(metadata, "deletionTimestamp");
  pod.mirror = owner_kind == "Node";
  origin.uid = fields::text(metadata, "uid");
  decoded.shape.ns = read::symbol(metadata, "namespace");
  decoded.shape.labels = read::labels(metadata, "labels");
  pod.ordinal = pod_ordinal(owner_kind, pod.name, fields::child(metadata, "annotations"));
  if (json::object* annotations = fields::object(metadata, "annotations")) take_annotations(*annotations, decoded);
  for (const std::string_view key : {"name", "namespace", "uid", "labels", "creationTimestamp"}) metadata.erase(key);

  json::object& spec = fields::ensure(body, "spec");
  json::object own = split_pod_spec(spec, owner_kind, pod, decoded.shape);
  decoded.shape.spec = specs.decode(spec);
  spec = std::move(own);
  decode_pod_status(fields::child(body, "status"), pod);
  decoded.shape.resizing = resizing_containers(fields::child(body, "status"), *decoded.shape.spec);

  body.erase("apiVersion");
  body.erase("kind");
  origin.source = canonical_json(body);
  pod.origin = std::make_shared<const PodOrigin>(std::move(origin));
  return decoded;
}

}  // namespace stowage::codec
