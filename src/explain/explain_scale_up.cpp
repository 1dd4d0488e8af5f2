#include <absl/strings/str_join.h>

#include <algorithm>

#include "base/format.h"
#include "clusterautoscaler/provisioning/plan.h"
#include "clusterautoscaler/provisioning/pod_requirements.h"
#include "clusterautoscaler/scale_up_planner.h"
#include "explain/autoscaler_answers.h"
#include "explain/explain_karpenter.h"
#include "explain/rejection_detail.h"
#include "explain/scale_up_fixes.h"
#include "model/catalogue.h"
#include "nodepools/drainability.h"

namespace stowage::explain {
namespace {

using clusterautoscaler::ExpansionOption;
using nodepools::ScalingContext;

// "needs 16 cpu; a new node offers 16, and DaemonSet logs takes 1"
std::string shortage_detail(const nodepools::NodeTemplate& shape,
                            const scheduler::NodeResourcesFit::Shortage& shortage) {
  const Symbol resource = shortage.resource;
  if (resource == known::kPods) {
    return fmt::format("a new node holds {}, and its DaemonSet and static pods are {}",
                       counted(shortage.allocatable, "pod"), shortage.used);
  }
  std::vector<std::string> takers;
  for (const nodepools::NodeTemplate::InitialPod& initial_pod : shape.initial_pods()) {
    if (const int64_t amount = initial_pod.cls->requests.resources.get(resource); amount > 0) {
      takers.push_back(fmt::format("{} {} takes {}", initial_pod.daemon_set ? "DaemonSet" : "static pod",
                                   initial_pod.name, readable_amount(resource, amount)));
    }
  }
  return fmt::format("needs {} {}; a new node offers {}{}{}", readable_amount(resource, shortage.wanted), resource,
                     readable_amount(resource, shortage.allocatable), takers.empty() ? "" : ", of which ",
                     absl::StrJoin(takers, ", "));
}

GroupAnswer answer_for_group(nodepools::ProjectedSnapshot& snapshot, const nodepools::ResourceLimiter& totals,
                             const nodepools::NodeGroupState& state, PodId pod) {
  const ScalingContext& context = snapshot.context();
  const nodepools::ClusterStateRegistry& groups = snapshot.groups();
  GroupAnswer answer{.pool = groups.pool(state).meta.name, .zone = state.zone};
  const nodepools::NodeTemplate& shape = snapshot.template_of(state);
  const WhatIf what_if(context.cluster);
  const NodeId node = shape.add_to(context.cluster);
  const scheduler::FilterPlugins check = context.filter_plugins(pod);
  answer.reasons = check.reasons(node);
  if (const scheduler::FilterStatus why = check.check(node); lacks_resources(why)) {
    answer.detail = shortage_detail(
        shape, check.get<scheduler::NodeResourcesFit>().shortages(context.cluster.node_info(node)).front());
  } else if (why != scheduler::FilterStatus::kNone) {
    scheduler::FilterWithNominatedPods with_nominated(context.cluster, context.profile_of(context.cluster[pod]),
                                                      context.cluster[pod]);
    answer.detail = rejection_detail(with_nominated, node);
  }
  if (std::string limit = totals.why_cannot_grow(state); !limit.empty()) {
    answer.reasons.insert(answer.reasons.begin(), std::move(limit));
    if (answer.detail.empty() && groups.headroom(state) == 0) {
      const bool by_zone = groups.target(state) >= groups.group(state).max_nodes;
      answer.detail = fmt::format("it has {} of at most {}",
                                  counted(by_zone ? groups.target(state) : groups.pool_target(state.pool), "node"),
                                  by_zone ? groups.group(state).max_nodes : groups.pool(state).total_max_nodes);
    }
  }
  if (answer.reasons.empty() && clusterautoscaler::is_provisioned_for_others(
                                    context.options.provisioning, groups.pool(state), *context.cluster[pod].cls)) {
    answer.reasons.emplace_back(clusterautoscaler::kProvisionedForOthers);
  }
  answer.can_help = answer.reasons.empty();
  return answer;
}

std::string why_pod_is_passed_over(const ScalingContext& context, const Pod& pod) {
  if (pod.is_gated()) return "no pool grows for a pod that has scheduling gates";
  if (nodepools::is_daemon_pod(context.cluster, pod))
    return "no pool grows for a DaemonSet pod: it belongs to one node";
  if (!context.is_expendable(pod)) return {};
  return fmt::format("no pool grows for it: its priority, {}, is below --expendable-pods-priority-cutoff={}",
                     pod.cls->priority, context.options.expendable_priority_cutoff);
}

// A pod cap on EKS surprises people, since it has nothing to do with CPU or memory.
void add_address_limit_note(const ScalingContext& context, PodId pod, ScaleUpAnswer& answer) {
  const Cluster& cluster = context.cluster;
  const scheduler::FilterPlugins check = context.filter_plugins(pod);
  for (const NodeId id : cluster.nodes().ids()) {
    const NodeInfo& node_info = cluster.node_info(id);
    if (std::ssize(node_info.pods) < node_info.max_pods ||
        check.check_static(cluster[id]) != scheduler::FilterStatus::kNone)
      continue;
    const MachineType* machine = cluster.catalogue().find(cluster[id].instance_type().view());
    if (machine == nullptr || machine->cloud != CloudKind::kEks || machine->max_pods != node_info.max_pods) continue;
    answer.notes.push_back(fmt::format("{} is full whatever a pod requests: a {} has network addresses for {}",
                                       cluster[id].meta.name, machine->name, counted(machine->max_pods, "pod")));
    return;
  }
}

// Answers for a pod that no existing pool can take. Returns false when nothing would be provisioned for it either.
bool answer_from_provisioning(const nodepools::ProjectedSnapshot& snapshot, std::vector<nodepools::EquivalentPods> sets,
                              PodId pod, ScaleUpAnswer& answer) {
  const auto own = std::ranges::find_if(sets, [&](const nodepools::EquivalentPods& set) { return set.front() == pod; });
  if (own == sets.end())
    sets.insert(sets.begin(), {pod});
  else
    std::rotate(sets.begin(), own, own + 1);
  nodepools::OfferingCache offerings;
  const clusterautoscaler::ProvisioningPlan plan = clusterautoscaler::plan_provisioning(snapshot, offerings, sets);
  for (const clusterautoscaler::ProvisioningPlan::Launch& launch : plan.launches) {
    if (std::ranges::find(launch.pods, pod) == launch.pods.end()) continue;
    const NodePool& pool = launch.offering->pool;
    const bool is_new = !snapshot.context().cluster.find<NodePool>({}, launch.pool());
    answer.summary = fmt::format("{} would {} pool {}, with {} of {} in {}", launch.title, is_new ? "make" : "grow",
                                 launch.pool(), counted(launch.nodes, pool.spec.spot ? "spot node" : "node"),
                                 pool.spec.machine_type, launch.zone());
    std::string detail = fmt::format("{} runs the waiting pods at the lowest price", pool.spec.machine_type);
    if (pool.price_per_hour) detail += fmt::format(": ${:.4f} an hour for a node", *pool.price_per_hour);
    answer.groups.push_back({launch.pool(), launch.zone(), true, false, true, launch.nodes, {}, std::move(detail)});
    return true;
  }
  if (plan.remain_unschedulable.empty()) return false;
  answer.summary = "no pool can grow to take it, and none would be made for it";
  for (const clusterautoscaler::NoProvisionReason& obstacle : plan.remain_unschedulable.front().reasons) {
    answer.groups.push_back({.pool = Symbol(obstacle.title), .reasons = {obstacle.reason}});
  }
  return false;
}

// Fills in the groups and the summary. False when no pool can help.
bool answer_from_groups(const ScalingContext& context, PodId pod, uint64_t seed, ScaleUpAnswer& answer) {
  const nodepools::ClusterStateRegistry groups(context.cluster, context.options);
  std::vector<PodId> waiting = nodepools::pods_needing_nodes(context);
  std::erase(waiting, pod);
  waiting.insert(waiting.begin(), pod);
  nodepools::ProjectedSnapshot snapshot(context, groups, waiting);
  if (const Symbol node_name = context.cluster[pod].node_name; !node_name.empty()) {
    answer.awaits_upcoming_node = node_name.view().starts_with(nodepools::kTemplateNodePrefix);
    answer.summary =
        answer.awaits_upcoming_node
            ? "no pool needs to grow: a node that is already on its way has room for it"
            : fmt::format("no pool needs to grow: {} has room for it once pods of lower priority are gone", node_name);
    return true;
  }
  const nodepools::ResourceLimiter totals(context.cluster, groups, context.options);
  for (const nodepools::NodeGroupState& state : groups.all())
    answer.groups.push_back(answer_for_group(snapshot, totals, state, pod));
  if (!groups.cluster_is_healthy()) {
    answer.summary = "no pool grows while so many of the cluster's nodes are unready";
    return true;
  }

  Random random(seed, "expander");
  clusterautoscaler::ScaleUpPlan plan =
      clusterautoscaler::plan_scale_up(snapshot, snapshot.still_unschedulable(), random);
  std::vector<ExpansionOption>& options = plan.options;
  const auto answer_of = [&](const ExpansionOption& option) -> GroupAnswer& {
    return answer.groups[option.group - groups.all().data()];
  };
  std::erase_if(options, [&](const ExpansionOption& option) { return !answer_of(option).can_help; });
  if (options.empty()) {
    answer.summary = "no pool can grow to take it";
    std::vector<nodepools::EquivalentPods> refused;
    for (clusterautoscaler::ScaleUpPlan::NoScaleUpInfo& refusal : plan.remain_unschedulable)
      refused.push_back(std::move(refusal.pods));
    return nodepools::may_provision(context.cluster, context.options) &&
           answer_from_provisioning(snapshot, std::move(refused), pod, answer);
  }
  for (const ExpansionOption& option : options) answer_of(option).new_nodes = option.estimate.nodes;
  random = Random(seed, "expander");
  const ExpansionOption& best = clusterautoscaler::best_option(snapshot, options, random);
  GroupAnswer& chosen = answer_of(best);
  chosen.chosen = true;
  answer.summary = fmt::format("pool {} would grow by {}{}", chosen.pool, counted(chosen.new_nodes, "node"),
                               chosen.zone.empty() || !best.similar.empty() ? "" : fmt::format(" in {}", chosen.zone));
  if (!best.similar.empty())
    answer.summary += fmt::format(", shared with {}", counted(std::ssize(best.similar), "similar group"));
  if (std::ranges::find(best.estimate.pods, pod) == best.estimate.pods.end()) {
    answer.notes.emplace_back("other waiting pods fill those nodes first, so this one may have to wait for more");
  }
  return true;
}

ScaleUpAnswer answer_of_cluster_autoscaler(Cluster& cluster, const SchedulerProfiles& profiles,
                                           const nodepools::AutoscalerOptions& options, PodId pod, uint64_t seed) {
  if (cluster.all<NodePool>().empty() && !nodepools::may_provision(cluster, options)) return {};
  const ScalingContext context{cluster, profiles, options};
  ScaleUpAnswer answer{.summary = why_pod_is_passed_over(context, cluster[pod])};
  if (!answer.summary.empty()) return answer;
  const WhatIf what_if(cluster);
  cluster.place(pod, {});
  add_address_limit_note(context, pod, answer);
  if (!answer_from_groups(context, pod, seed, answer)) answer.fixes = find_scale_up_fixes(context, pod);
  // The source of these pools has answered for them.
  std::erase_if(answer.groups, [&](const GroupAnswer& group) {
    const NodePool* pool = cluster.get<NodePool>({}, group.pool);
    return !group.chosen && pool != nullptr && is_grown_by_rules(*pool);
  });
  return answer;
}

bool brings_a_node(const ScaleUpAnswer& answer) {
  return answer.awaits_upcoming_node || std::ranges::any_of(answer.groups, &GroupAnswer::chosen);
}

}  // namespace

ScaleUpAnswer explain_scale_up(Cluster& cluster, const SchedulerProfiles& profiles,
                               const nodepools::AutoscalerOptions& options, PodId pod, uint64_t seed,
                               const karpenter::ClusterState* running) {
  ScaleUpAnswer other = answer_of_cluster_autoscaler(cluster, profiles, options, pod, seed);
  if (cluster.all<KarpenterNodePool>().empty()) return other;
  if (cluster[pod].is_gated() || nodepools::is_daemon_pod(cluster, cluster[pod]))
    return {.summary = why_pod_is_passed_over({cluster, profiles, options}, cluster[pod])};
  ScaleUpAnswer answer = explain_provisioning(cluster, options.karpenter, pod, seed, running);
  if (other.summary.empty()) return answer;
  if (brings_a_node(answer) && brings_a_node(other))
    answer.notes.emplace_back("both autoscalers act on this pod, so one of the new nodes may go unused");
  const bool needs_fixes = !brings_a_node(answer) && !brings_a_node(other);
  answer.summary += "; for Cluster Autoscaler, " + other.summary;
  answer.awaits_upcoming_node |= other.awaits_upcoming_node;
  answer.groups.insert(answer.groups.end(), other.groups.begin(), other.groups.end());
  answer.notes.insert(answer.notes.end(), other.notes.begin(), other.notes.end());
  answer.fixes.insert(answer.fixes.end(), other.fixes.begin(), other.fixes.end());
  if (!needs_fixes) answer.fixes.clear();
  return answer;
}

}  // namespace stowage::explain
