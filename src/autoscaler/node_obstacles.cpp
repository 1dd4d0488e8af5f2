#include "autoscaler/node_obstacles.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <map>

#include "autoscaler/drain_trial.h"
#include "autoscaler/weights/lanes.h"
#include "base/format.h"
#include "model/disruption.h"
#include "model/well_known.h"

namespace stowage {
namespace {

// The rule that decides, and those that would come up once it is dealt with.
void add_pod_obstacles(const ScalingContext& context, PodId id, std::vector<Obstacle>& obstacles) {
  const Pod& pod = context.cluster[id];
  const PodBlock first = removal_block_of(context.cluster, pod, context.options);
  if (first == PodBlock::kNone) return;
  obstacles.push_back({KeepReason::kBlockedByPod, id, first});
  const Symbol safe_to_evict = pod.cls->annotations.get(kSafeToEvict);
  const bool has_own_rules = follows_cluster_autoscaler(context.cluster, context.cluster[pod.node]);
  if (pod.mirror || is_daemon_pod(context.cluster, pod) || (has_own_rules && safe_to_evict == known::kTrue)) return;
  const auto add_if = [&](PodBlock block, bool applies) {
    if (block > first && applies) obstacles.push_back({KeepReason::kBlockedByPod, id, block});
  };
  add_if(PodBlock::kNotSafeToEvictAnnotation, has_own_rules && safe_to_evict == known::kFalse);
  add_if(PodBlock::kLocalStorageRequested,
         has_own_rules && context.options.skip_nodes_with_local_storage && !unsafe_local_volumes(pod).empty());
  add_if(PodBlock::kNotEnoughPdb, static_cast<bool>(exhausted_budget(context.cluster, pod)));
}

std::string system_pod_detail(const ScalingContext& context, const Pod& pod) {
  const Duration left =
      std::chrono::floor<std::chrono::seconds>(stops_blocking_at(pod, context.options) - context.cluster.now());
  return fmt::format("is in kube-system and has no PodDisruptionBudget; it stops blocking when it is {} old, in {}",
                     format_duration(context.options.blocking_system_pod_timeout), format_duration(left));
}

std::string do_not_disrupt_detail(const Cluster& cluster, const Pod& pod) {
  const Symbol key = pod.cls->annotations.get(kDoNotEvict) == known::kTrue ? kDoNotEvict : kDoNotDisrupt;
  const std::string detail = fmt::format("is annotated {}: \"{}\"", key, pod.cls->annotations.get(key));
  const Instant end = do_not_disrupt_until(pod);
  return end == kNever ? detail
                       : fmt::format("{}, which ends in {}", detail,
                                     format_duration(std::chrono::ceil<std::chrono::seconds>(end - cluster.now())));
}

std::string budget_detail(const Cluster& cluster, const Pod& pod) {
  if (std::string several = several_budgets_detail(cluster, pod); !several.empty()) return several;
  const BudgetId id = exhausted_budget(cluster, pod);
  if (!id) return "shares a PodDisruptionBudget with nodes that go first, which use up its disruptions";
  const DisruptionBudget::Status status = cluster[id].status.value_or(DisruptionBudget::Status{});
  return fmt::format("is under PodDisruptionBudget {}, which allows no disruption: {} healthy, {} required",
                     cluster[id].meta.key(), status.current_healthy, status.desired_healthy);
}

std::string no_place_detail(const ScalingContext& context, std::span<const NodeId> destinations, NodeId node,
                            PodId pod) {
  Cluster& cluster = context.cluster;
  const std::string name = cluster[pod].key();
  const WhatIf what_if(cluster);
  for (const PodId id : pods_to_move(cluster, node)) displace(cluster, id);
  cluster.remove(node);
  const FitCheck check = context.fit_check(pod);
  // Words are made once for each kind of rejection, not for each node.
  std::map<Rejection, std::pair<NodeId, int>> rejections;
  for (const NodeId other : destinations) {
    if (other != node) ++rejections.try_emplace(check.check(other), other, 0).first->second.second;
  }
  if (rejections.empty()) return fmt::format("{} has nowhere to go: there is no other schedulable node", name);
  if (rejections.contains(Rejection::kNone))
    return fmt::format("{} finds no room once the node's other pods have moved", name);
  std::map<std::string, int> counts;
  for (const auto& [why, seen] : rejections) {
    const bool lacks_room = why == Rejection::kNoRoomNow || why == Rejection::kNoRoomEver;
    const std::string words = check.reasons(seen.first).front();
    counts[lacks_room && seen.second > 1 ? "node(s) had too little room" : words] += seen.second;
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [words, count] : counts) parts.push_back(fmt::format("{} {}", count, words));
  return fmt::format("{} fits on no other node: {}", name, absl::StrJoin(parts, ", "));
}

std::string busy_detail(const ScalingContext& context, NodeId node) {
  const Utilization use = utilization_of(context.cluster, node, context.options);
  int64_t movable = 0;
  for (const PodId pod : pods_to_move(context.cluster, node))
    movable += context.cluster[pod].cls->demand.requests.get(use.resource);
  return fmt::format("{}, above the threshold of {:g}%{}", use.str(), use.threshold * 100,
                     movable == 0 ? ", from DaemonSet and mirror pods alone" : "");
}

std::string minimum_detail(const NodePool& pool, const NodeGroup& group, bool is_due_to_others) {
  const bool by_total = pool.spec.total_min_nodes && group.target > group.min_nodes;
  const std::string where = by_total || pool.groups.size() == 1 ? "" : fmt::format(" in {}", group.zone);
  return fmt::format("pool {} {} its minimum of {}{}", pool.meta.name,
                     is_due_to_others ? "loses other nodes first, which brings it to" : "is at",
                     counted(by_total ? pool.total_min_nodes : group.min_nodes, "node"), where);
}

std::string obstacle_detail(const ScalingContext& context, std::span<const NodeId> destinations, NodeId id,
                            const Obstacle& obstacle, bool is_due_to_others) {
  const Cluster& cluster = context.cluster;
  const Node& node = cluster[id];
  switch (obstacle.reason) {
    case KeepReason::kNotAutoscaled:
      return node.pool_name().empty() ? "it belongs to no pool"
                                      : fmt::format("its pool, {}, is not among the autoscaled ones", node.pool_name());
    case KeepReason::kNodeGroupMinSizeReached: {
      const NodePool& pool = cluster[cluster.pool_of(node)];
      return minimum_detail(pool, pool.groups[group_index(pool, node).value_or(0)], is_due_to_others);
    }
    case KeepReason::kCurrentlyBeingDeleted:
      return "the autoscaler is already removing it";
    case KeepReason::kScaleDownDisabledAnnotation:
      return fmt::format("it is annotated {}: \"true\"", kScaleDownDisabled);
    case KeepReason::kDoNotDisruptAnnotation:
      return fmt::format("it is annotated {}: \"true\"",
                         node.meta.annotations.get(kDoNotDisrupt) == known::kTrue ? kDoNotDisrupt : kDoNotConsolidate);
    case KeepReason::kScaleDownUnreadyDisabled:
      return "it is not ready, and --scale-down-unready-enabled is false";
    case KeepReason::kNotUnderutilized:
      return busy_detail(context, id);
    case KeepReason::kBlockedByPod:
      return cluster[obstacle.pod].key() + " " + pod_block_detail(context, cluster[obstacle.pod], obstacle.block);
    case KeepReason::kNoPlaceToMovePods:
      return is_due_to_others
                 ? fmt::format("{} has nowhere to go once the removable nodes have gone", cluster[obstacle.pod].key())
                 : no_place_detail(context, destinations, id, obstacle.pod);
    case KeepReason::kMinimalResourceLimitExceeded:
    case KeepReason::kNone:
      break;
  }
  return "without it the cluster would fall below the minimum of --cores-total, --memory-total or --gpu-total";
}

}  // namespace

std::string several_budgets_detail(const Cluster& cluster, const Pod& pod) {
  if (!pod.is_active() || cluster.budgets_of(*pod.cls).size() < 2) return {};
  std::vector<std::string> names;
  for (const BudgetId budget : cluster.budgets_of(*pod.cls)) names.push_back(cluster[budget].meta.key());
  std::ranges::sort(names);
  return fmt::format("is under the PodDisruptionBudgets {}, and Kubernetes evicts no pod that has more than one",
                     absl::StrJoin(names, " and "));
}

std::string pod_block_detail(const ScalingContext& context, const Pod& pod, PodBlock block) {
  const Workload* owner = context.cluster.get(pod.owner);
  const std::string owner_label =
      owner != nullptr ? fmt::format("{} {}", owner->kind_name(), owner->meta.name) : "a controller";
  switch (block) {
    case PodBlock::kDoNotDisrupt:
      return do_not_disrupt_detail(context.cluster, pod);
    case PodBlock::kResourceClaims:
      return "has resource claims, and Stowage cannot tell whether another node has its devices";
    case PodBlock::kSafeToEvictOnCompletion:
      return fmt::format("is annotated {}: \"on-completion\", and has not finished", kSafeToEvict);
    case PodBlock::kControllerNotFound:
      return fmt::format("belongs to {}, which no longer exists", owner_label);
    case PodBlock::kMinReplicasReached:
      return fmt::format("belongs to {}, which wants fewer than --min-replica-count={}", owner_label,
                         context.options.min_replica_count);
    case PodBlock::kNotReplicated:
      return pod.owner ? fmt::format("belongs to {}, a kind that is not known to replace its pods", owner_label)
                       : "has no controller, so nothing would replace it";
    case PodBlock::kUnmovableKubeSystemPod:
      return system_pod_detail(context, pod);
    case PodBlock::kNotSafeToEvictAnnotation:
      return fmt::format("is annotated {}: \"false\"", kSafeToEvict);
    case PodBlock::kLocalStorageRequested:
      return fmt::format("keeps data on the node, in the emptyDir or hostPath volume {}",
                         unsafe_local_volumes(pod).front());
    case PodBlock::kNotEnoughPdb:
    case PodBlock::kNone:
      break;
  }
  return budget_detail(context.cluster, pod);
}

std::vector<Obstacle> obstacles_of(const ScalingContext& context, std::span<const NodeId> destinations, NodeId node) {
  const Cluster& cluster = context.cluster;
  std::vector<Obstacle> obstacles;
  const NodePool* pool = cluster.get(cluster.pool_of(cluster[node]));
  const std::optional<size_t> group = pool != nullptr ? group_index(*pool, cluster[node]) : std::nullopt;
  if (!group) {
    obstacles.push_back({KeepReason::kNotAutoscaled});
  } else if (is_at_minimum(*pool, *group)) {
    obstacles.push_back({KeepReason::kNodeGroupMinSizeReached});
  }
  for (const KeepReason reason : own_reasons_to_keep(cluster, cluster[node], context.options))
    obstacles.push_back({reason});
  if (!utilization_of(cluster, node, context.options).is_low()) obstacles.push_back({KeepReason::kNotUnderutilized});

  std::vector<PodId> pods = cluster.load(node).pods;
  std::ranges::sort(pods, {}, [&](PodId id) { return cluster[id].serial; });
  for (const PodId id : pods) add_pod_obstacles(context, id, obstacles);
  const std::vector<PodId> homeless =
      DrainTrial(context, {destinations.begin(), destinations.end()}).pods_without_a_place(node);
  if (!homeless.empty()) obstacles.push_back({KeepReason::kNoPlaceToMovePods, homeless.front()});
  return obstacles;
}

NodeBlocker describe(const ScalingContext& context, std::span<const NodeId> destinations, NodeId node,
                     const Obstacle& obstacle, bool is_due_to_others) {
  return {.reason = std::string(name_of(obstacle.reason)),
          .pod = obstacle.reason == KeepReason::kBlockedByPod ? context.cluster[obstacle.pod].key() : "",
          .pod_reason = std::string(name_of(obstacle.block)),
          .detail = obstacle_detail(context, destinations, node, obstacle, is_due_to_others)};
}

std::string workload_label(const Cluster& cluster, const Pod& pod) {
  const Workload* owner = cluster.get(cluster.top_owner(pod.owner));
  return owner != nullptr ? fmt::format("{} {}", owner->kind_name(), owner->meta.key()) : "pod " + pod.key();
}

}  // namespace stowage
