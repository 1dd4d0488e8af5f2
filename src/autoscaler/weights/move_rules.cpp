#include "autoscaler/weights/move_rules.h"

#include <algorithm>

#include "autoscaler/node_obstacles.h"
#include "autoscaler/removal_rules.h"
#include "base/format.h"
#include "model/disruption.h"
#include "model/well_known.h"

namespace stowage {
namespace {

bool is_rolling_out(const Cluster& cluster, WorkloadId id) {
  const Workload& owner = cluster[id];
  if (owner.kind == WorkloadKind::kStatefulSet) {
    const bool is_held_back = owner.update.type == UpdateStrategy::Type::kOnDelete || owner.update.partition > 0;
    return !is_held_back && owner.status.current_revision != owner.status.update_revision;
  }
  const auto is_active = [&](PodId pod) { return cluster[pod].is_active(); };
  return owner.owner && std::ranges::any_of(cluster.workloads_of(owner.owner), [&](WorkloadId sibling) {
           return sibling != id && std::ranges::any_of(cluster.pods_of(sibling), is_active);
         });
}

int wanted_pods(const Cluster& cluster, const Family& family, const Census& census) {
  const Workload* owner = cluster.get(family.owner);
  return std::max(census.size(), owner != nullptr && owner->kind != WorkloadKind::kCustom ? owner->replicas : 0);
}

}  // namespace

std::string why_family_stays(const Cluster& cluster, const Family& family, const Census& census) {
  const Workload* owner = cluster.get(family.owner);
  if (owner == nullptr) return "no controller would replace its pods";
  if (owner->kind == WorkloadKind::kJob) return "a Job's pods would lose their work";
  if (!census.waiting.empty()) return "the pods that wait for a node come first";
  if (is_rolling_out(cluster, family.owner)) return "a rollout is under way";
  if (wanted_pods(cluster, family, census) > 1 || family.policy.moves_last_pod) return {};
  return fmt::format("its last ready pod is not moved; annotate it {}: \"true\" to allow that", known::kMoveLastPod);
}

std::string why_pod_stays(const ScalingContext& context, const Census& census, const Pod& pod) {
  const Cluster& cluster = context.cluster;
  if (!pod.node) return fmt::format("the node of {} is gone", pod.key());
  if (has_do_not_disrupt(cluster[pod.node]))
    return fmt::format("the node of {} is annotated {}", pod.key(), kDoNotDisrupt);
  if (const std::string why = why_never_evicted(pod, cluster.now()); !why.empty()) return pod.key() + " " + why;
  PodBlock block = block_of(cluster, pod, context.options);
  // Its owner asked for the moves, and an annotation or a budget is the way to hold them back.
  if (block == PodBlock::kUnmovableKubeSystemPod || block == PodBlock::kNone) {
    block = exhausted_budget(cluster, pod) ? PodBlock::kNotEnoughPdb : PodBlock::kNone;
  }
  // A budget that pods on the move have used up frees itself.
  if (block == PodBlock::kNone || (block == PodBlock::kNotEnoughPdb && census.ready < census.size())) return {};
  return pod.key() + " " + pod_block_detail(context, pod, block);
}

std::string why_never_evicted(const Pod& pod, Instant now) {
  if (has_do_not_disrupt(pod, now)) return fmt::format("is annotated {}", kDoNotDisrupt);
  const Symbol safe_to_evict = pod.cls->annotations.get(kSafeToEvict);
  if (safe_to_evict == known::kFalse || safe_to_evict == "on-completion")
    return fmt::format("is annotated {}: \"{}\"", kSafeToEvict, safe_to_evict);
  return pod.spec().has_resource_claims ? "has device claims" : "";
}

int moving_limit(const Cluster& cluster, const Family& family, const Census& census) {
  return std::max(family.policy.max_moving.rounded_down(wanted_pods(cluster, family, census)), 1);
}

int moves_allowed(const Cluster& cluster, const Family& family, const Census& census) {
  const int unready = wanted_pods(cluster, family, census) - census.ready;
  const int can_spare = census.ready - (family.policy.moves_last_pod ? 0 : 1);
  return std::max(std::min(moving_limit(cluster, family, census) - unready, can_spare), 0);
}

}  // namespace stowage
