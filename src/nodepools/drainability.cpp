#include "nodepools/drainability.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/check.h"
#include "base/format.h"
#include "model/disruption.h"
#include "model/node.h"
#include "model/well_known.h"
#include "nodepools/pools.h"
#include "nodepools/provisioning_rules.h"
#include "state/device_allocator.h"

namespace stowage::nodepools {
namespace {

// The driver whose devices on this node are taken to the highest share, as in HighestDynamicResourceUtilization.
std::optional<Utilization> device_utilization(const Cluster& cluster, NodeId node, const Resources& requested) {
  if (cluster.all<ResourceSlice>().empty()) return std::nullopt;
  DeviceOffers offers = cluster.device_index().offers_to(cluster[node].meta.name, {});
  take_as_resources(requested, offers);
  std::optional<Utilization> highest;
  Utilization use;
  for (size_t i = 0; i < offers.size() && offers[i].is_local(); ++i) {
    use.resource = offers[i].set->driver;
    use.requested += offers[i].is_taken ? 1 : 0;
    use.share = static_cast<double>(use.requested) / static_cast<double>(++use.allocatable);
    if (i + 1 < offers.size() && offers[i + 1].is_local() && offers[i + 1].set->driver == use.resource) continue;
    if (!highest || use.share > highest->share) highest = use;
    use = {};
  }
  return highest;
}

// `ignored` leaves the allocatable as well.
Utilization utilization_from(const Cluster& cluster, NodeId node, const AutoscalerOptions& options,
                             const Resources& requested, const Resources& ignored) {
  const Resources& allocatable = cluster.node_info(node).allocatable;
  NodeGroupOptions own = group_options_of(cluster, cluster[node]);
  if (const ProvisioningPolicy* policy = compute_class_of(cluster, cluster[node])) {
    if (policy->consolidation_threshold) own.utilization_threshold = policy->consolidation_threshold;
    if (policy->gpu_consolidation_threshold) own.gpu_utilization_threshold = policy->gpu_consolidation_threshold;
  }
  const auto of = [](Symbol resource, int64_t used, int64_t free, double threshold) {
    const double share = free > 0 ? static_cast<double>(used) / static_cast<double>(free) : used > 0 ? 1 : 0;
    return Utilization{share, resource, used, std::max<int64_t>(free, 0), threshold};
  };
  const double gpu_threshold = own.gpu_utilization_threshold.value_or(options.gpu_utilization_threshold);
  std::optional<Utilization> devices = device_utilization(cluster, node, requested);
  if (devices) devices->threshold = gpu_threshold;
  if (const Symbol gpu = allocatable.scalars.empty() ? Symbol{} : gpu_resource_of(cluster[node]); !gpu.empty()) {
    const Utilization gpus = of(gpu, requested.get(gpu), allocatable.get(gpu) - ignored.get(gpu), gpu_threshold);
    // Where no claim holds a device, the requests say it better: a time-sliced card serves several.
    const bool has_claims = devices && device_utilization(cluster, node, {})->requested > 0;
    return has_claims && devices->share > gpus.share ? *devices : gpus;
  }
  if (devices) return *devices;
  const double threshold = own.utilization_threshold.value_or(options.utilization_threshold);
  const Utilization cpu = of(known::kCpu, requested.milli_cpu, allocatable.milli_cpu - ignored.milli_cpu, threshold);
  const Utilization memory = of(known::kMemory, requested.memory, allocatable.memory - ignored.memory, threshold);
  return cpu.share >= memory.share ? cpu : memory;
}

bool is_written_off(const Cluster& cluster, const Pod& pod) { return written_off_at(pod) <= cluster.now(); }

bool needs_moving(const Cluster& cluster, const Pod& pod) {
  return !pod.mirror && !is_daemon_pod(cluster, pod) && !is_written_off(cluster, pod);
}

bool replaces_its_pods(WorkloadKind kind) {
  return kind == WorkloadKind::kReplicaSet || kind == WorkloadKind::kReplicationController ||
         kind == WorkloadKind::kJob || kind == WorkloadKind::kStatefulSet;
}

BlockingPodReason blocking_by_owner(const Cluster& cluster, const Pod& pod, const AutoscalerOptions& options) {
  if (!pod.owner || !options.skip_nodes_with_custom_controller_pods) return BlockingPodReason::kNone;
  const Workload* owner = cluster.get(pod.owner);
  if (owner == nullptr) return BlockingPodReason::kControllerNotFound;
  if (!replaces_its_pods(owner->kind) && owner->kind != WorkloadKind::kDaemonSet) return BlockingPodReason::kNone;
  if (owner->owner_state == OwnerState::kMissing) return BlockingPodReason::kControllerNotFound;
  const bool has_replicas =
      owner->kind == WorkloadKind::kReplicaSet || owner->kind == WorkloadKind::kReplicationController;
  return has_replicas && owner->replicas < options.min_replica_count ? BlockingPodReason::kMinReplicasReached
                                                                     : BlockingPodReason::kNone;
}

bool is_evicted_by_drain(const Cluster& cluster, const Pod& pod) {
  return pod.is_active() && !pod.mirror && !is_daemon_pod(cluster, pod);
}

// The Eviction API refuses such a pod. Cluster Autoscaler finds that out anew in each failed drain.
bool has_several_budgets(const Cluster& cluster, const Pod& pod) {
  return is_evicted_by_drain(cluster, pod) && cluster.budgets_of(*pod.cls).size() > 1;
}

bool runs_to_completion(const Pod& pod) { return pod.cls->annotations.get(kSafeToEvict) == "on-completion"; }

// The order is that of drainability's rules.Default.
BlockingPodReason blocking_by_drain_rules(const Cluster& cluster, const Pod& pod, const AutoscalerOptions& options,
                                          const SpentDisruptions& spent) {
  if (pod.mirror || is_written_off(cluster, pod)) return BlockingPodReason::kNone;
  if (const BlockingPodReason block = blocking_by_owner(cluster, pod, options); block != BlockingPodReason::kNone)
    return block;
  const Symbol safe_to_evict = pod.cls->annotations.get(kSafeToEvict);
  if (is_daemon_pod(cluster, pod) || safe_to_evict == known::kTrue) return BlockingPodReason::kNone;
  if (runs_to_completion(pod)) return BlockingPodReason::kSafeToEvictOnCompletion;
  if (!pod.owner || (options.skip_nodes_with_custom_controller_pods && !replaces_its_pods(cluster[pod.owner].kind))) {
    return BlockingPodReason::kNotReplicated;
  }
  if (options.skip_nodes_with_system_pods && pod.ns() == known::kKubeSystem && cluster.budgets_of(*pod.cls).empty()) {
    return cluster.now() < stops_blocking_at(pod, options) ? BlockingPodReason::kUnmovableKubeSystemPod
                                                           : BlockingPodReason::kNone;
  }
  if (safe_to_evict == known::kFalse) return BlockingPodReason::kNotSafeToEvictAnnotation;
  if (options.skip_nodes_with_local_storage && !unsafe_local_volumes(pod).empty())
    return BlockingPodReason::kLocalStorageRequested;
  return exhausted_budget(cluster, pod, spent) ? BlockingPodReason::kNotEnoughPdb : BlockingPodReason::kNone;
}

// Returns where a pod that scale-down takes from a term may go without upsetting its ratio or order; null for anywhere.
const NodeRestriction* restriction_after_drain(Cluster& cluster, const WeightPolicy& policy, int term) {
  if (term == policy.last_term()) return nullptr;
  if (policy.mode == WeightMode::kRatio) return cluster.pod_index().intern(NodeRestriction{&policy, term, term});
  return cluster.pod_index().intern(
      NodeRestriction{&policy, 0, policy.last_term() - 1, groups_above_minimum(cluster), term + 1});
}

}  // namespace

std::string_view name_of(UnremovableReason reason) {
  constexpr std::array<std::string_view, 11> kNames{"",
                                                    "NotAutoscaled",
                                                    "NodeGroupMinSizeReached",
                                                    "CurrentlyBeingDeleted",
                                                    "ScaleDownDisabledAnnotation",
                                                    "DoNotDisruptAnnotation",
                                                    "ScaleDownUnreadyDisabled",
                                                    "NotUnderutilized",
                                                    "BlockedByPod",
                                                    "NoPlaceToMovePods",
                                                    "MinimalResourceLimitExceeded"};
  return kNames[static_cast<size_t>(reason)];
}

std::string_view name_of(BlockingPodReason block) {
  constexpr std::array<std::string_view, 10> kNames{"",
                                                    "DoNotDisrupt",
                                                    "ControllerNotFound",
                                                    "MinReplicasReached",
                                                    "SafeToEvictOnCompletion",
                                                    "NotReplicated",
                                                    "UnmovableKubeSystemPod",
                                                    "NotSafeToEvictAnnotation",
                                                    "LocalStorageRequested",
                                                    "NotEnoughPdb"};
  return kNames[static_cast<size_t>(block)];
}

Symbol gpu_resource_of(const Node& node) {
  static const std::array resources{known::kNvidiaGpu, Symbol("amd.com/gpu"), Symbol("habana.ai/gaudi"),
                                    Symbol("microsoft.com/directx")};
  for (const Symbol resource : resources) {
    if (!node.allocatable.get(resource).is_zero()) return resource;
  }
  // NVIDIA's device plugin has other names for MIG's mixed strategy, and can rename time-sliced cards.
  for (const auto& [resource, amount] : node.allocatable) {
    const std::string_view name = resource.view();
    if ((name.starts_with("nvidia.com/mig-") || name == "nvidia.com/gpu.shared") && !amount.is_zero()) return resource;
  }
  return {};
}

Symbol gpu_type_of(const Node& node) {
  static const std::array keys{Symbol("cloud.google.com/gke-accelerator"), Symbol("k8s.amazonaws.com/accelerator"),
                               Symbol("kubernetes.azure.com/accelerator"), Symbol("accelerator")};
  for (const Symbol key : keys) {
    if (const std::optional<Symbol> type = node.meta.labels.find(key)) return *type;
  }
  return {};
}

bool runs_control_plane(const Node& node) {
  static const std::array roles{Symbol("node-role.kubernetes.io/control-plane"),
                                Symbol("node-role.kubernetes.io/master")};
  return std::ranges::any_of(roles, [&](Symbol role) { return node.meta.labels.has(role); });
}

Duration unneeded_time_of(const Cluster& cluster, const Node& node, const AutoscalerOptions& options) {
  const NodeGroupOptions& own = group_options_of(cluster, node);
  if (!node.is_ready()) return own.unready_time.value_or(options.unready_time);
  const ProvisioningPolicy* policy = compute_class_of(cluster, node);
  if (policy != nullptr && policy->consolidation_delay) return *policy->consolidation_delay;
  return own.unneeded_time.value_or(options.unneeded_time);
}

Utilization utilization_of(const Cluster& cluster, NodeId node, const AutoscalerOptions& options) {
  Resources requested;
  Resources ignored;
  const bool ignores_daemons = group_options_of(cluster, cluster[node])
                                   .ignore_daemonsets_utilization.value_or(options.ignore_daemonsets_utilization);
  for (const PodId id : cluster.node_info(node).pods) {
    const Pod& pod = cluster[id];
    if ((ignores_daemons && is_daemon_pod(cluster, pod)) || (options.ignore_mirror_pods_utilization && pod.mirror)) {
      ignored.add(pod.cls->requests.resources);
    } else if (!is_written_off(cluster, pod)) {
      requested.add(pod.cls->requests.resources);
    }
  }
  return utilization_from(cluster, node, options, requested, ignored);
}

Utilization plain_utilization_of(const Cluster& cluster, NodeId node, const AutoscalerOptions& options) {
  return utilization_from(cluster, node, options, cluster.node_info(node).requested, {});
}

std::vector<UnremovableReason> node_unremovable_reasons(const Cluster& cluster, const Node& node,
                                                        const AutoscalerOptions& options) {
  std::vector<UnremovableReason> reasons;
  if (node.has_taint(known::kTaintToBeDeleted)) reasons.push_back(UnremovableReason::kCurrentlyBeingDeleted);
  if (node.meta.annotations.get(kScaleDownDisabled) == known::kTrue && follows_cluster_autoscaler(cluster, node)) {
    reasons.push_back(UnremovableReason::kScaleDownDisabledAnnotation);
  }
  if (has_do_not_disrupt(node) && follows_karpenter(cluster, node))
    reasons.push_back(UnremovableReason::kDoNotDisruptAnnotation);
  if (!node.is_ready() && !options.scale_down_unready_enabled)
    reasons.push_back(UnremovableReason::kScaleDownUnreadyDisabled);
  return reasons;
}

bool follows_cluster_autoscaler(const Cluster& cluster, const Node& node) {
  return cluster.is_shared() || !is_karpenter_node(node);
}

bool follows_karpenter(const Cluster& cluster, const Node& node) {
  return cluster.is_shared() || is_karpenter_node(node);
}

bool has_liftable_taint(const Cluster& cluster, const Node& node, Symbol key) {
  return node.has_taint(key) && (!cluster.is_shared() || has_own_taint(node, key));
}

bool is_daemon_pod(const Cluster& cluster, const Pod& pod) {
  static const Symbol annotation{"cluster-autoscaler.kubernetes.io/daemonset-pod"};
  const Workload* owner = cluster.get(pod.owner);
  const bool by_owner =
      owner != nullptr && (owner->kind == WorkloadKind::kDaemonSet ||
                           (owner->kind == WorkloadKind::kCustom && owner->custom_kind == "DaemonSet"));
  return by_owner || pod.cls->annotations.get(annotation) == known::kTrue;
}

Instant written_off_at(const Pod& pod) {
  return pod.is_terminating() ? pod.deletion + pod.spec().termination_grace + 30s + 1ms : kNever;
}

std::vector<PodId> pods_to_move(const Cluster& cluster, NodeId node) {
  std::vector<PodId> pods = cluster.node_info(node).pods;
  std::erase_if(pods, [&](PodId id) { return !needs_moving(cluster, cluster[id]); });
  std::ranges::sort(pods, {}, [&](PodId id) { return cluster[id].serial; });
  return pods;
}

bool has_pods_to_move(const Cluster& cluster, NodeId node) {
  // DaemonSet pods mostly come first.
  const std::vector<PodId>& pods = cluster.node_info(node).pods;
  return std::any_of(pods.rbegin(), pods.rend(), [&](PodId id) { return needs_moving(cluster, cluster[id]); });
}

BlockingPodReason blocking_reason(const Cluster& cluster, const Pod& pod, const AutoscalerOptions& options,
                                  const SpentDisruptions& spent) {
  if (has_do_not_disrupt(pod, cluster.now())) return BlockingPodReason::kDoNotDisrupt;
  if (has_several_budgets(cluster, pod)) return BlockingPodReason::kNotEnoughPdb;
  return blocking_by_drain_rules(cluster, pod, options, spent);
}

BlockingPodReason scale_down_blocking_reason(const Cluster& cluster, const Pod& pod, const AutoscalerOptions& options,
                                             const SpentDisruptions& spent) {
  const Node& node = cluster[pod.node];
  if (has_do_not_disrupt(pod, cluster.now()) && follows_karpenter(cluster, node))
    return BlockingPodReason::kDoNotDisrupt;
  if (has_several_budgets(cluster, pod)) return BlockingPodReason::kNotEnoughPdb;
  if (follows_cluster_autoscaler(cluster, node)) return blocking_by_drain_rules(cluster, pod, options, spent);
  // Karpenter has no rule on owners, kube-system or local storage: see ValidatePodsDisruptable.
  const bool is_blocked = is_evicted_by_drain(cluster, pod) && exhausted_budget(cluster, pod, spent);
  return is_blocked ? BlockingPodReason::kNotEnoughPdb : BlockingPodReason::kNone;
}

bool is_protected(const Cluster& cluster, const Pod& pod) {
  if (has_do_not_disrupt(pod, cluster.now()) && follows_karpenter(cluster, cluster[pod.node])) return true;
  if (!cluster.is_shared() || !is_evicted_by_drain(cluster, pod)) return false;
  return runs_to_completion(pod);
}

std::vector<Symbol> unsafe_local_volumes(const Pod& pod) {
  std::vector<Symbol> names;
  for (const Volume& volume : pod.cls->volumes) {
    if (volume.type == Volume::Type::kLocal) names.push_back(volume.name);
  }
  if (names.empty()) return names;
  const std::vector<std::string> safe = absl::StrSplit(pod.cls->annotations.get(kSafeLocalVolumes).str(), ',');
  std::erase_if(names, [&](Symbol name) { return std::ranges::find(safe, name.view()) != safe.end(); });
  return names;
}

PdbId exhausted_budget(const Cluster& cluster, const Pod& pod, const SpentDisruptions& spent) {
  for (const PdbId budget : cluster.budgets_of(*pod.cls)) {
    const auto used = spent.find(budget);
    if (cluster[budget].disruptions_allowed() - (used == spent.end() ? 0 : used->second) < 1) return budget;
  }
  return {};
}

void displace(Cluster& cluster, PodId id) {
  STOWAGE_CHECK(cluster.is_in_what_if());
  const Pod& pod = cluster[id];
  if (pod.is_weighted() && pod.node) {
    const NodeRestriction* restriction =
        restriction_after_drain(cluster, *pod.cls->weights, cluster.node_index().term_of(*pod.cls->weights, pod.node));
    cluster.update(id, [&](Pod& row) { row.restriction = restriction; });
  }
  cluster.place(id, {});
}

std::string Utilization::percent() const {
  // The small term keeps 0.29 from coming out as 28.
  const double whole = std::floor(share * 100 + 1e-9);
  if (!is_low() && whole <= threshold * 100) return fmt::format("{:.1f}%", std::ceil(share * 1000) / 10);
  return fmt::format("{:.0f}%", whole);
}

}  // namespace stowage::nodepools
