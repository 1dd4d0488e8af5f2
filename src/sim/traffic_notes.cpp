#include "sim/traffic_notes.h"

#include <absl/algorithm/container.h>

#include "base/format.h"
#include "controllers/hpa/sync.h"
#include "model/resource_arg.h"
#include "model/well_known.h"

namespace stowage::sim {
namespace {

// One problem stands for all that are alike.
Diagnostic first_of_all(const std::vector<Diagnostic>& equivalent) {
  Diagnostic diagnostic = equivalent.front();
  if (equivalent.size() > 1)
    diagnostic.message += fmt::format(" (here and in {})", counted(std::ssize(equivalent) - 1, "more HPA"));
  return diagnostic;
}

}  // namespace

void note_idle_autoscalers(const Cluster& cluster, Diagnostics& diagnostics) {
  std::vector<Diagnostic> without_target;
  std::vector<Diagnostic> without_load;
  cluster.all<HorizontalPodAutoscaler>().for_each([&](HpaId, const HorizontalPodAutoscaler& hpa) {
    const std::string object = "HorizontalPodAutoscaler " + hpa.meta.key();
    const std::string target = fmt::format("{}/{}", typed_kind(hpa.target.kind.view()), hpa.target.name);
    const Workload* workload = cluster.get(controllers::scale_target(cluster, hpa));
    const auto failure = absl::c_find_if(hpa.status.conditions, [](const WorkloadCondition& condition) {
      return condition.type == "ScalingActive" && !condition.status && condition.reason != "ScalingDisabled";
    });
    if (workload == nullptr) {
      without_target.push_back(
          {.object = object,
           .field = "spec.scaleTargetRef",
           .message = fmt::format("there is no {} that can be scaled, so the HPA does nothing", target),
           .fix = "name a Deployment, StatefulSet, ReplicaSet or ReplicationController of the input"});
    } else if (!workload->usage) {
      without_load.push_back(
          {.object = object,
           .message = "a workload without a load has no metrics, so its HPA only enforces minReplicas and maxReplicas",
           .fix = fmt::format("add a Scenario step such as {{load: {}{}, cpu: 4}}", target,
                              hpa.meta.ns == known::kDefault ? "" : ", namespace: " + hpa.meta.ns.str())});
    } else if (failure != hpa.status.conditions.end() &&
               workload->usage_since + controllers::kHpaSyncPeriod <= cluster.now()) {
      diagnostics.warn({.object = object, .message = failure->message});
    }
  });
  if (!without_target.empty()) diagnostics.warn(first_of_all(without_target));
  if (!without_load.empty()) diagnostics.note(first_of_all(without_load));
  note_vertical_autoscalers(cluster, diagnostics);
}

}  // namespace stowage::sim
