#include "codec/decode/enum_names.h"
#include "codec/decode/field_readers.h"
#include "codec/encode/field_setters.h"
#include "codec/encode/pod_encoder.h"

namespace stowage::codec {
namespace {

using setters::put;
using setters::set;

void encode_scheduled(const Pod& pod, json::object& status) {
  constexpr std::string_view kType = "PodScheduled";
  if (pod.is_bound()) {
    setters::condition(status, {kType, "True", pod.scheduled != kNever ? pod.scheduled : pod.created});
    return;
  }
  if (pod.is_finished()) return;
  if (!pod.is_gated() && !pod.status_reason) return setters::remove_condition(status, kType);
  static const StatusReason gated{Symbol("SchedulingGated"), "Scheduling is blocked due to non-empty scheduling gates"};
  const StatusReason& note = pod.is_gated() ? gated : *pod.status_reason;
  json::object& condition = setters::condition(status, {kType, "False", pod.created});
  put(condition, "reason", note.reason);
  put(condition, "message", note.message);
}

void encode_readiness(const Pod& pod, Instant unready_since, json::object& status) {
  if (pod.phase != PodPhase::kPending || read::condition(status, "Initialized") == nullptr) {
    setters::condition(status, {"Initialized", "True", pod.started});
  }
  const std::string_view why_not = pod.phase == PodPhase::kSucceeded ? "PodCompleted"
                                   : pod.phase == PodPhase::kFailed  ? "PodFailed"
                                                                     : "ContainersNotReady";
  for (const std::string_view type : {"Ready", "ContainersReady"}) {
    if (type != "Ready" && !pod.is_ready() && pod.phase == PodPhase::kRunning &&
        read::condition(status, type) != nullptr) {
      continue;  // a lost node or a readiness gate makes a pod unready while its containers are ready
    }
    json::object& condition =
        setters::condition(status, pod.is_ready() ? setters::Condition{type, "True", pod.ready_since}
                                                  : setters::Condition{type, "False", unready_since, why_not});
    if (type == "Ready" && pod.is_ready()) put(condition, "lastTransitionTime", pod.ready_since);
  }
}

json::object container_state(const Pod& pod, bool has_exited, bool has_failed) {
  json::object state;
  if (has_exited) {
    json::object& exit = fields::ensure(state, "terminated");
    exit["exitCode"] = has_failed ? 1 : 0;
    exit["reason"] = has_failed ? "Error" : "Completed";
    put(exit, "startedAt", pod.started);
    put(exit, "finishedAt", pod.is_finished() ? pod.finished : pod.started);
  } else if (pod.phase == PodPhase::kRunning) {
    put(fields::ensure(state, "running"), "startedAt", pod.started);
  } else {
    fields::ensure(state, "waiting")["reason"] = "ContainerCreating";
  }
  return state;
}

json::array container_statuses(const Pod& pod, bool init) {
  json::array list;
  for (const Container& container : init ? pod.spec().init_containers : pod.spec().containers) {
    const bool initialized = init && !container.sidecar && pod.phase != PodPhase::kPending;
    const bool exited = initialized || pod.is_finished();
    list.push_back(json::object{{"name", container.name.view()},
                                {"image", container.image.view()},
                                {"imageID", ""},
                                {"ready", initialized || pod.is_ready()},
                                {"started", !exited && pod.phase == PodPhase::kRunning},
                                {"restartCount", !init && list.empty() ? pod.restarts : 0},
                                {"state", container_state(pod, exited, !init && pod.phase == PodPhase::kFailed)}});
  }
  return list;
}

}  // namespace

void encode_pod_status(const Pod& pod, Instant now, json::object& status) {
  const json::object* ready = read::condition(status, "Ready");
  const bool was_ready = ready != nullptr && fields::text(*ready, "status") == "True";
  const std::string_view phase = fields::text(status, "phase");
  const bool as_read = was_ready == pod.is_ready() && (phase == enum_names::kPodPhase[pod.phase] ||
                                                       (phase == "Unknown" && pod.phase == PodPhase::kRunning));
  if (!as_read) status["phase"] = enum_names::kPodPhase[pod.phase];
  put(status, "startTime", pod.started);
  put(status, "nominatedNodeName", pod.nominated_node);
  if (pod.phase == PodPhase::kFailed && pod.status_reason) {
    put(status, "reason", pod.status_reason->reason);
    put(status, "message", pod.status_reason->message);
  }

  // A pod that its kubelet refused never had containers.
  const bool refused = pod.phase == PodPhase::kFailed && pod.status_reason && !fields::has(status, "containerStatuses");
  if (pod.is_bound() && pod.started != kNever && !refused) {
    if (!as_read || ready == nullptr) {
      encode_readiness(pod, pod.is_finished() ? pod.finished : was_ready ? now : pod.started, status);
    } else if (pod.is_ready()) {
      put(setters::condition(status, {"Ready", "True"}), "lastTransitionTime", pod.ready_since);
    }
    if (!as_read || !fields::has(status, "containerStatuses")) {
      set(status, "containerStatuses", container_statuses(pod, false));
      set(status, "initContainerStatuses", container_statuses(pod, true));
    }
  }
  encode_scheduled(pod, status);
  if (pod.preempted) {
    setters::condition(status, {"DisruptionTarget", "True", std::min(now, pod.deletion), "PreemptionByScheduler",
                                "default-scheduler: preempting to accommodate a higher priority pod"});
  }
}

}  // namespace stowage::codec
