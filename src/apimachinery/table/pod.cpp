#include <fmt/format.h>

#include "apimachinery/table/columns.h"

namespace stowage::apimachinery::table {
namespace {

using fields::child;

// The reason why a container is not running, or nothing.
std::string container_trouble(const json::object& container) {
  const std::string_view waiting = fields::text(child(container, "state", "waiting"), "reason");
  const json::object* ended = fields::object(container, "state", "terminated");
  if (!waiting.empty() || ended == nullptr) return std::string(waiting);
  const int64_t signal = fields::integer(*ended, "signal").value_or(0);
  return text_or(fields::text(*ended, "reason"),
                 signal != 0 ? fmt::format("Signal:{}", signal)
                             : fmt::format("ExitCode:{}", fields::integer(*ended, "exitCode").value_or(0)));
}

// For each init container, whether it goes on running beside the others.
std::vector<bool> sidecar_flags(const PrintedObject& pod) {
  std::vector<bool> flags;
  fields::each(pod.spec, "initContainers", [&](const json::object& container) {
    flags.push_back(fields::text(container, "restartPolicy") == "Always");
  });
  return flags;
}

// "Init:1/2" or "Init:Error" while the init containers are at work, else nothing.
std::string init_progress(const PrintedObject& pod) {
  if (has_condition(pod.status, "Initialized")) return {};
  const std::vector<bool> sidecars = sidecar_flags(pod);
  std::string progress;
  size_t done = 0;
  fields::each(pod.status, "initContainerStatuses", [&](const json::object& container) {
    if (!progress.empty()) return;
    const bool runs_beside = done < sidecars.size() && sidecars[done] && fields::is_true(container, "started");
    if (runs_beside || fields::integer(child(container, "state", "terminated"), "exitCode") == 0) {
      ++done;
      return;
    }
    const std::string trouble = container_trouble(container);
    progress = trouble.empty() || trouble == "PodInitializing" ? fmt::format("Init:{}/{}", done, sidecars.size())
                                                               : "Init:" + trouble;
  });
  return progress;
}

std::string pod_status(const PrintedObject& pod) {
  const std::string_view phase = fields::text(pod.status, "phase");
  if (pod.at("metadata.deletionTimestamp") != nullptr) {
    if (fields::text(pod.status, "reason") == "NodeLost") return "Unknown";
    if (phase != "Succeeded" && phase != "Failed") return "Terminating";
  }
  std::string reason = init_progress(pod);
  fields::each(pod.status, "containerStatuses", [&](const json::object& container) {
    if (reason.empty()) reason = container_trouble(container);
  });
  if (reason == "Completed" && phase == "Running") return has_condition(pod.status, "Ready") ? "Running" : "NotReady";
  if (!reason.empty()) return reason;
  if (phase == "Pending" && pod.at("spec.schedulingGates") != nullptr) return "SchedulingGated";
  return text_or(fields::text(pod.status, "reason"), phase);
}

std::string ready_containers(const PrintedObject& pod) {
  const std::vector<bool> sidecars = sidecar_flags(pod);
  size_t total = std::count(sidecars.begin(), sidecars.end(), true);
  fields::each(pod.spec, "containers", [&](const json::object&) { ++total; });
  size_t ready = 0;
  for (const std::string_view key : {"initContainerStatuses", "containerStatuses"}) {
    fields::each(pod.status, key, [&](const json::object& container) {
      if (fields::is_true(container, "ready") && fields::object(container, "state", "running") != nullptr) ++ready;
    });
  }
  return fmt::format("{}/{}", has_condition(pod.status, "Ready") ? total : ready, total);
}

std::string pod_restarts(const PrintedObject& pod) {
  int64_t restarts = 0;
  Instant last = kInfinitePast;
  const std::string_view key = init_progress(pod).empty() ? "containerStatuses" : "initContainerStatuses";
  fields::each(pod.status, key, [&](const json::object& container) {
    restarts += static_cast<int32_t>(fields::integer(container, "restartCount").value_or(0));
    const std::string_view ended = fields::text(child(container, "lastState", "terminated"), "finishedAt");
    if (!ended.empty()) last = std::max(last, parse_instant(ended).value_or(kInfinitePast));
  });
  if (restarts == 0 || last == kInfinitePast) return std::to_string(restarts);
  return fmt::format("{} ({} ago)", restarts, kubectl_age(pod.now - last));
}

std::string readiness_gates(const PrintedObject& pod) {
  int total = 0;
  int open = 0;
  fields::each(pod.spec, "readinessGates", [&](const json::object& gate) {
    ++total;
    if (has_condition(pod.status, fields::text(gate, "conditionType"))) ++open;
  });
  return total == 0 ? std::string(kNone) : fmt::format("{}/{}", open, total);
}

}  // namespace

Columns pod_columns(std::string_view kind) {
  if (kind != "Pod") return {};
  return {name_column(),
          computed("Ready", ready_containers),
          computed("Status", pod_status),
          computed("Restarts", pod_restarts),
          age_column(),
          wide(plain("IP", "status.podIP", kNone)),
          wide(plain("Node", "spec.nodeName", kNone)),
          wide(plain("Nominated Node", "status.nominatedNodeName", kNone)),
          wide(computed("Readiness Gates", readiness_gates))};
}

}  // namespace stowage::apimachinery::table
