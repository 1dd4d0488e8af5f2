#include "sim/pod_question.h"

#include <algorithm>

#include "autoscaler/input_cloud.h"
#include "base/format.h"
#include "sim/lookup.h"
#include "workloads/kubelet_admission.h"
#include "workloads/preview.h"
#include "workloads/volumes.h"

namespace stowage {
namespace {

PodId add_next_pod(Cluster& cluster, WorkloadId workload, PodExplanation& explanation) {
  NextPod next = next_pod_of(cluster, workload);
  if (!next.pod)
    throw InputError({.message = fmt::format("{} has no next pod: {}", explanation.workload, next.refusal)});
  explanation.refusal = std::move(next.refusal);
  return cluster.add(std::move(*next.pod));
}

std::string trouble_on_node(const Cluster& cluster, PodId id) {
  const Pod& pod = cluster[id];
  std::optional<PodNote> note;
  if (pod.phase == PodPhase::kFailed) note = pod.note ? *pod.note : PodNote{Symbol("Failed"), "it has ended"};
  if (pod.node && pod.phase == PodPhase::kPending && pod.started == kNever)
    note = workloads::kubelet_refusal(cluster, id);
  return note && pod.has_node() ? fmt::format("{}: {}", note->reason, note->message) : "";
}

WeightsAnswer ask_about_weights(World& world, AutoscalerOptions options, NodeGroups* groups, PodId pod,
                                bool is_next_pod) {
  options.resizes_pools = world.options.autoscale;
  std::optional<NodeGroups> fresh;
  return explain_weights({world.cluster, world.profiles, options},
                         groups != nullptr ? *groups : fresh.emplace(world.cluster, options), pod, is_next_pod);
}

}  // namespace

void tell_of_stopped_zones(const Cloud& cloud, ScaleUpAnswer& answer) {
  const std::set<Symbol>& stopped = cloud.books().stopped_zones;
  if (stopped.empty() || answer.summary.empty()) return;
  const auto chosen = std::ranges::find_if(answer.groups, &GroupAnswer::chosen);
  if (chosen != answer.groups.end() ? !stopped.contains(chosen->zone) : !answer.awaits_upcoming_node) return;
  answer.summary += fmt::format("; but a launch in {} fails until the zone is started", fmt::join(stopped, " or "));
}

PodExplanation ask_about_pod(World& world, const AutoscalerOptions& options, const Target& target,
                             Simulation* simulation) {
  NodeGroups* groups = simulation != nullptr ? &simulation->node_groups() : nullptr;
  Cluster& cluster = world.cluster;
  PodExplanation explanation;
  const ObjectId object = find_object(cluster, target);
  const auto* workload = std::get_if<WorkloadId>(&object);
  if (workload != nullptr) explanation.workload = target.str();
  const PodId pod = workload != nullptr ? add_next_pod(cluster, *workload, explanation) : std::get<PodId>(object);

  // What the controllers do before the scheduler first sees the pod.
  std::vector<std::string> daemon_sets;
  if (cluster[pod].awaits_node()) {
    workloads::ensure_ephemeral_claims(cluster, cluster[pod]);
    if (cluster[pod].pinned_node.empty()) daemon_sets = start_new_daemon_sets(cluster, cluster[pod].owner);
  }
  bind_immediate_claims(cluster, world.options.seed);
  explanation.trouble = trouble_on_node(cluster, pod);
  explanation.is_gated = cluster[pod].is_gated();
  explanation.demand = cluster[pod].cls->demand;
  if (cluster[pod].is_weighted())
    explanation.weights = ask_about_weights(world, options, groups, pod, workload != nullptr);
  const WhatIf routed(cluster);
  if (explanation.weights) cluster.update(pod, [&](Pod& row) { row.route = explanation.weights->route; });
  explanation.scheduler = explain_pod(cluster, world.profiles, pod, world.options.seed);
  if (std::string hint = hint_at_ratio(*cluster[pod].cls); !hint.empty())
    explanation.scheduler.notes.push_back(std::move(hint));
  if (std::string missing = missing_storage_class(cluster, cluster[pod]); !missing.empty())
    explanation.scheduler.notes.push_back(std::move(missing));
  for (const std::string& name : daemon_sets)
    explanation.scheduler.notes.push_back(
        fmt::format("the pods of DaemonSet {} reach the nodes first, and are counted", name));
  const PodAnswer& answer = explanation.scheduler;
  if (cluster[pod].awaits_node() && answer.node.empty() && !answer.preemption && world.options.autoscale) {
    explanation.autoscaler =
        explain_scale_up(cluster, world.profiles, with_cloud_of(cluster, options), pod, world.options.seed);
    if (simulation != nullptr) tell_of_stopped_zones(simulation->cloud(), *explanation.autoscaler);
  }
  return explanation;
}

}  // namespace stowage
