#pragma once

#include <absl/container/flat_hash_map.h>

#include <string_view>
#include <vector>

#include "nodepools/group_limits.h"
#include "nodepools/options.h"
#include "nodepools/utilization.h"
#include "state/cluster.h"

// Cluster Autoscaler's rules for what keeps a node, one node or pod at a time.
namespace stowage::nodepools {

inline const Symbol kScaleDownDisabled{"cluster-autoscaler.kubernetes.io/scale-down-disabled"};
inline const Symbol kSafeToEvict{"cluster-autoscaler.kubernetes.io/safe-to-evict"};
inline const Symbol kSafeLocalVolumes{"cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"};

// In the order in which they are checked.
enum class UnremovableReason : uint8_t {
  kNone,
  kNotAutoscaled,
  kNodeGroupMinSizeReached,
  kCurrentlyBeingDeleted,
  kScaleDownDisabledAnnotation,
  kDoNotDisruptAnnotation,
  kScaleDownUnreadyDisabled,
  kNotUnderutilized,
  kBlockedByPod,
  kNoPlaceToMovePods,
  kMinimalResourceLimitExceeded,
};
std::string_view name_of(UnremovableReason reason);

enum class BlockingPodReason : uint8_t {
  kNone,
  kDoNotDisrupt,
  kResourceClaims,
  kControllerNotFound,
  kMinReplicasReached,
  kSafeToEvictOnCompletion,
  kNotReplicated,
  kUnmovableKubeSystemPod,
  kNotSafeToEvictAnnotation,
  kLocalStorageRequested,
  kNotEnoughPdb,
};
std::string_view name_of(BlockingPodReason block);

// Disruptions that nodes earlier in a pass have used up.
using SpentDisruptions = absl::flat_hash_map<PdbId, int>;

// The resource that makes it a GPU node, and the value of its accelerator label. Empty for none.
Symbol gpu_resource_of(const Node& node);
Symbol gpu_type_of(const Node& node);

Utilization utilization_of(const Cluster& cluster, NodeId node, const AutoscalerOptions& options);
// The same without a look at the pods: right when none is terminating and no flag ignores any.
Utilization plain_utilization_of(const Cluster& cluster, NodeId node, const AutoscalerOptions& options);
// What keeps a node whatever its group and its pods: a deletion under way, its annotation, or being unready.
std::vector<UnremovableReason> own_reasons_to_keep(const Cluster& cluster, const Node& node,
                                                   const AutoscalerOptions& options);

// Whose rules and annotations count for a node. In a simulation, only those of the program that would remove it.
bool follows_cluster_autoscaler(const Cluster& cluster, const Node& node);
bool follows_karpenter(const Cluster& cluster, const Node& node);
// Whether the node has the taint, and it is the autoscaler's to lift. In a shared cluster it may be another's.
bool has_liftable_taint(const Cluster& cluster, const Node& node, Symbol key);

bool is_daemon_pod(const Cluster& cluster, const Pod& pod);
// When a terminating pod has overstayed so long that it no longer counts.
Instant written_off_at(const Pod& pod);
// When a kube-system pod without a budget stops keeping its node.
inline Instant stops_blocking_at(const Pod& pod, const AutoscalerOptions& options) {
  return pod.created + options.blocking_system_pod_timeout + 1ms;
}
// The pods that need another node if this one goes, oldest first.
std::vector<PodId> pods_to_move(const Cluster& cluster, NodeId node);
// Takes a pod off its node, and restricts a weighted one to the nodes that keep its ratio or order. Use it in a WhatIf.
void displace(Cluster& cluster, PodId id);

// What keeps a pod from being evicted, by every rule and annotation.
BlockingPodReason block_of(const Cluster& cluster, const Pod& pod, const AutoscalerOptions& options,
                           const SpentDisruptions& spent = {});
// The same for scale-down, by the rules that count for the pod's node.
BlockingPodReason removal_block_of(const Cluster& cluster, const Pod& pod, const AutoscalerOptions& options,
                                   const SpentDisruptions& spent = {});
// Whether it keeps its node however low its priority is.
bool is_protected(const Cluster& cluster, const Pod& pod);
// Its emptyDir and hostPath volumes that its annotation does not name.
std::vector<Symbol> unsafe_local_volumes(const Pod& pod);
// The first of its budgets that has no disruption left.
PdbId exhausted_budget(const Cluster& cluster, const Pod& pod, const SpentDisruptions& spent = {});

}  // namespace stowage::nodepools
