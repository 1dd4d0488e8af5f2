#include <algorithm>

#include "base/format.h"
#include "model/resource_arg.h"
#include "model/well_known.h"
#include "sim/traffic_notes.h"
#include "state/vertical_scaling.h"

namespace stowage::sim {
namespace {

constexpr int kMaxVpaNotesOfAKind = 5;

// "web: cpu 587m, memory 250Mi; proxy: cpu 25m"
std::string targets_text(const VerticalPodAutoscaler& vpa) {
  constexpr int64_t kMiB = int64_t{1} << 20;
  std::string text;
  for (const ContainerRecommendation& one : vpa.status.recommendations) {
    text += fmt::format("{}{}:", text.empty() ? "" : "; ", one.container);
    for (const auto& [resource, amount] : one.target) {
      const std::string shown =
          resource == known::kMemory ? fmt::format("{}Mi", (amount.value() + kMiB - 1) / kMiB) : amount.str();
      text += fmt::format("{} {} {}", text.back() == ':' ? "" : ",", resource, shown);
    }
  }
  return text;
}

void warn_of_idle_policies(const VerticalPodAutoscaler& vpa, const PodSpec& pod, const std::string& object,
                           Diagnostics& diagnostics) {
  std::vector<Symbol> names;
  names.reserve(pod.containers.size());
  for (const Container& container : pod.containers) names.push_back(container.name);
  for (const VerticalPodAutoscaler::ContainerPolicy& policy : vpa.policies) {
    if (policy.container == "*" || policy.is_off || std::ranges::count(names, policy.container) > 0) continue;
    if (diagnostics.count_mention("VPA policy without container") > kMaxVpaNotesOfAKind) return;
    diagnostics.warn(
        {.object = object,
         .field = "spec.resourcePolicy.containerPolicies",
         .message = fmt::format("its target has no container \"{}\", so that policy has no effect", policy.container),
         .fix = fmt::format("name {}, or \"*\" for all", fmt::join(names, " or "))});
  }
}

}  // namespace

void note_vertical_autoscalers(const Cluster& cluster, Diagnostics& diagnostics) {
  const auto is_news = [&](const char* topic) { return diagnostics.count_mention(topic) <= kMaxVpaNotesOfAKind; };
  cluster.all<VerticalPodAutoscaler>().for_each([&](VpaId, const VerticalPodAutoscaler& vpa) {
    const std::string object = "VerticalPodAutoscaler " + vpa.meta.key();
    const std::string target = fmt::format("{}/{}", typed_kind(vpa.target.kind.view()), vpa.target.name);
    const Workload* workload = cluster.get(vpa_target(cluster, vpa));
    if (workload != nullptr && workload->pod.spec) warn_of_idle_policies(vpa, *workload->pod.spec, object, diagnostics);
    if (workload == nullptr) {
      if (!is_news("VPA without target")) return;
      diagnostics.warn(
          {.object = object,
           .field = "spec.targetRef",
           .message = fmt::format("there is no {} at the top of its owners, so the VPA does nothing", target),
           .fix = "name a Deployment, StatefulSet, DaemonSet or CronJob of the input"});
    } else if (!workload->usage) {
      if (!is_news("VPA without load")) return;
      diagnostics.note(
          {.object = object,
           .message = "a workload without a load has no metrics, so its VPA recommends nothing new and evicts no pod",
           .fix = fmt::format("add a Scenario step such as {{load: {}, cpu: 4, memory: 8Gi}}", target)});
    } else if (!vpa.status.recommendations.empty() && is_news("VPA's target")) {
      diagnostics.note({.object = object, .message = "at the end it recommends, for container " + targets_text(vpa)});
    }
  });
}

}  // namespace stowage::sim
