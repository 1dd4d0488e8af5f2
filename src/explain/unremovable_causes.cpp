#include "explain/unremovable_causes.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <map>

#include "base/format.h"
#include "explain/rejection_detail.h"
#include "model/disruption.h"
#include "model/well_known.h"
#include "nodepools/blocking_pod_detail.h"
#include "nodepools/removal_simulator.h"

namespace stowage::explain {
namespace {

// The rule that decides, and those that would come up once it is dealt with.
void add_pod_obstacles(const nodepools::ScalingContext& context, PodId id, std::vector<UnremovableCause>& obstacles) {
  const Pod& pod = context.cluster[id];
  const nodepools::BlockingPodReason first =
      nodepools::scale_down_blocking_reason(context.cluster, pod, context.options);
  if (first == nodepools::BlockingPodReason::kNone) return;
  obstacles.push_back({nodepools::UnremovableReason::kBlockedByPod, id, first});
  const Symbol safe_to_evict = pod.cls->annotations.get(nodepools::kSafeToEvict);
  const bool has_own_rules = nodepools::follows_cluster_autoscaler(context.cluster, context.cluster[pod.node]);
  if (pod.mirror || nodepools::is_daemon_pod(context.cluster, pod) || (has_own_rules && safe_to_evict == known::kTrue))
    return;
  const auto add_if = [&](nodepools::BlockingPodReason block, bool applies) {
    if (block > first && applies) obstacles.push_back({nodepools::UnremovableReason::kBlockedByPod, id, block});
  };
  add_if(nodepools::BlockingPodReason::kNotSafeToEvictAnnotation, has_own_rules && safe_to_evict == known::kFalse);
  add_if(nodepools::BlockingPodReason::kLocalStorageRequested, has_own_rules &&
                                                                   context.options.skip_nodes_with_local_storage &&
                                                                   !nodepools::unsafe_local_volumes(pod).empty());
  add_if(nodepools::BlockingPodReason::kNotEnoughPdb,
         static_cast<bool>(nodepools::exhausted_budget(context.cluster, pod)));
}

std::string no_place_detail(const nodepools::ScalingContext& context, std::span<const NodeId> destinations, NodeId node,
                            PodId pod) {
  Cluster& cluster = context.cluster;
  const std::string name = cluster[pod].key();
  const WhatIf what_if(cluster);
  for (const PodId id : nodepools::pods_to_move(cluster, node)) nodepools::displace(cluster, id);
  cluster.remove(node);
  const scheduler::FilterPlugins check = context.filter_plugins(pod);
  // Words are made once for each kind of rejection, not for each node.
  std::map<scheduler::FilterStatus, std::pair<NodeId, int>> rejections;
  for (const NodeId other : destinations) {
    if (other != node) ++rejections.try_emplace(check.check(other), other, 0).first->second.second;
  }
  if (rejections.empty()) return fmt::format("{} has nowhere to go: there is no other schedulable node", name);
  if (rejections.contains(scheduler::FilterStatus::kNone))
    return fmt::format("{} finds no room once the node's other pods have moved", name);
  std::map<std::string, int> counts;
  for (const auto& [why, seen] : rejections) {
    const bool lacks_room =
        why == scheduler::FilterStatus::kInsufficientResources || why == scheduler::FilterStatus::kExceedsAllocatable;
    const std::string words = check.reasons(seen.first).front();
    counts[lacks_room && seen.second > 1 ? "node(s) had too little room" : words] += seen.second;
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [words, count] : counts) parts.push_back(fmt::format("{} {}", count, words));
  return fmt::format("{} fits on no other node: {}", name, absl::StrJoin(parts, ", "));
}

std::string busy_detail(const nodepools::ScalingContext& context, NodeId node) {
  const nodepools::Utilization use = nodepools::utilization_of(context.cluster, node, context.options);
  int64_t movable = 0;
  for (const PodId pod : nodepools::pods_to_move(context.cluster, node))
    movable += context.cluster[pod].cls->requests.resources.get(use.resource);
  return fmt::format("{}, above the threshold of {:g}%{}", utilization_detail(use), use.threshold * 100,
                     movable == 0 ? ", from DaemonSet and mirror pods alone" : "");
}

std::string minimum_detail(const NodePool& pool, const NodeGroup& group, bool is_due_to_others) {
  const bool by_total = pool.spec.total_min_nodes && group.target_size > group.min_nodes;
  const std::string where = by_total || pool.groups.size() == 1 ? "" : fmt::format(" in {}", group.zone);
  return fmt::format("pool {} {} its minimum of {}{}", pool.meta.name,
                     is_due_to_others ? "loses other nodes first, which brings it to" : "is at",
                     counted(by_total ? pool.total_min_nodes : group.min_nodes, "node"), where);
}

std::string obstacle_detail(const nodepools::ScalingContext& context, std::span<const NodeId> destinations, NodeId id,
                            const UnremovableCause& obstacle, bool is_due_to_others) {
  const Cluster& cluster = context.cluster;
  const Node& node = cluster[id];
  switch (obstacle.reason) {
    case nodepools::UnremovableReason::kNotAutoscaled:
      return node.pool_name().empty() ? "it belongs to no pool"
                                      : fmt::format("its pool, {}, is not among the autoscaled ones", node.pool_name());
    case nodepools::UnremovableReason::kNodeGroupMinSizeReached: {
      const NodePool& pool = cluster[cluster.pool_of(node)];
      return minimum_detail(pool, pool.groups[nodepools::group_index(pool, node).value_or(0)], is_due_to_others);
    }
    case nodepools::UnremovableReason::kCurrentlyBeingDeleted:
      return "the autoscaler is already removing it";
    case nodepools::UnremovableReason::kScaleDownDisabledAnnotation:
      return fmt::format("it is annotated {}: \"true\"", nodepools::kScaleDownDisabled);
    case nodepools::UnremovableReason::kDoNotDisruptAnnotation:
      return fmt::format("it is annotated {}: \"true\"",
                         node.meta.annotations.get(kDoNotDisrupt) == known::kTrue ? kDoNotDisrupt : kDoNotConsolidate);
    case nodepools::UnremovableReason::kScaleDownUnreadyDisabled:
      return "it is not ready, and --scale-down-unready-enabled is false";
    case nodepools::UnremovableReason::kNotUnderutilized:
      return busy_detail(context, id);
    case nodepools::UnremovableReason::kBlockedByPod:
      return cluster[obstacle.pod].key() + " " +
             nodepools::pod_block_detail(context, cluster[obstacle.pod], obstacle.block);
    case nodepools::UnremovableReason::kNoPlaceToMovePods:
      return is_due_to_others
                 ? fmt::format("{} has nowhere to go once the removable nodes have gone", cluster[obstacle.pod].key())
                 : no_place_detail(context, destinations, id, obstacle.pod);
    case nodepools::UnremovableReason::kMinimalResourceLimitExceeded:
    case nodepools::UnremovableReason::kNone:
      break;
  }
  return "without it the cluster would fall below the minimum of --cores-total, --memory-total or --gpu-total";
}

}  // namespace

std::vector<UnremovableCause> unremovable_causes_of(const nodepools::ScalingContext& context,
                                                    std::span<const NodeId> destinations, NodeId node) {
  const Cluster& cluster = context.cluster;
  std::vector<UnremovableCause> obstacles;
  const NodePool* pool = cluster.get(cluster.pool_of(cluster[node]));
  const std::optional<size_t> group = pool != nullptr ? nodepools::group_index(*pool, cluster[node]) : std::nullopt;
  if (!group) {
    obstacles.push_back({nodepools::UnremovableReason::kNotAutoscaled});
  } else if (nodepools::is_at_minimum(*pool, *group)) {
    obstacles.push_back({nodepools::UnremovableReason::kNodeGroupMinSizeReached});
  }
  for (const nodepools::UnremovableReason reason :
       nodepools::node_unremovable_reasons(cluster, cluster[node], context.options))
    obstacles.push_back({reason});
  if (!nodepools::utilization_of(cluster, node, context.options).is_low())
    obstacles.push_back({nodepools::UnremovableReason::kNotUnderutilized});

  std::vector<PodId> pods = cluster.node_info(node).pods;
  std::ranges::sort(pods, {}, [&](PodId id) { return cluster[id].serial; });
  for (const PodId id : pods) add_pod_obstacles(context, id, obstacles);
  const std::vector<PodId> still_unschedulable =
      nodepools::RemovalSimulator(context, {destinations.begin(), destinations.end()}).pods_without_a_place(node);
  if (!still_unschedulable.empty())
    obstacles.push_back({nodepools::UnremovableReason::kNoPlaceToMovePods, still_unschedulable.front()});
  return obstacles;
}

NodeBlocker describe(const nodepools::ScalingContext& context, std::span<const NodeId> destinations, NodeId node,
                     const UnremovableCause& obstacle, bool is_due_to_others) {
  return {
      .reason = std::string(name_of(obstacle.reason)),
      .pod = obstacle.reason == nodepools::UnremovableReason::kBlockedByPod ? context.cluster[obstacle.pod].key() : "",
      .pod_reason = std::string(name_of(obstacle.block)),
      .detail = obstacle_detail(context, destinations, node, obstacle, is_due_to_others)};
}

std::string workload_label(const Cluster& cluster, const Pod& pod) {
  const Workload* owner = cluster.get(cluster.top_owner(pod.owner));
  return owner != nullptr ? fmt::format("{} {}", owner->kind_name(), owner->meta.key()) : "pod " + pod.key();
}

std::string utilization_detail(const nodepools::Utilization& use) {
  return fmt::format("{} of {} {} is {}", readable_amount(use.resource, use.requested),
                     readable_amount(use.resource, use.allocatable), use.resource, use.percent());
}

}  // namespace stowage::explain
