#include "shadow/nodes/autoscalers.h"

#include <algorithm>

#include "base/strings.h"
#include "codec/autoscaler_status.h"
#include "model/well_known.h"
#include "nodepools/autoscaler_args.h"
#include "nodepools/karpenter_args.h"
#include "nodepools/managed_autoscaler.h"
#include "nodepools/pools.h"
#include "sim/autoscaler_settings.h"

namespace stowage::shadow {
namespace {

constexpr Duration kRefreshPoolsEvery = 30s;
const Symbol kUnknownLimits{"stowage.dev/unknown-limits"};

bool names_a_group_of(const AutoscalerConfigMaps& status, const NodePool& pool) {
  return std::ranges::any_of(pool.groups, [&](const NodeGroup& group) {
    return std::ranges::count(status.groups, group.name, &AutoscalerConfigMaps::Group::name) > 0;
  });
}

bool has_cluster_autoscaler(const Cluster& cluster) {
  bool found = false;
  cluster.all<Workload>().for_each([&](WorkloadId, const Workload& workload) {
    found = found || (workload.replicas > 0 && workload.meta.annotations.has(known::kAutoscalerFlags));
  });
  return found;
}

}  // namespace

bool has_unknown_limits(const NodePool& pool) { return pool.meta.annotations.has(kUnknownLimits); }

bool reports_backoff(const Cluster& cluster) {
  const Unstructured* status = cluster.get(
      cluster.all<Unstructured>().find({known::kKubeSystem, "cluster-autoscaler-status", Symbol("ConfigMap")}));
  return status != nullptr && strings::contains(status->meta.source.view(), " Backoff");
}

Autoscalers::Autoscalers(Cluster& cluster, nodepools::AutoscalerOptions flags, std::vector<std::string> given_flags)
    : ClusterObserver(cluster),
      cluster_(cluster),
      flags_(std::move(flags)),
      given_flags_(std::move(given_flags)),
      options_(flags_) {}

void Autoscalers::declare(std::map<Symbol, NodePool> pools) {
  declared_ = std::move(pools);
  next_refresh_ = kInfinitePast;
}

void Autoscalers::on_node(const NodeChange& change) {
  if (change.before == nullptr || change.before->meta.labels != change.node.meta.labels ||
      change.before->readiness != change.node.readiness) {
    next_refresh_ = kInfinitePast;
  }
}

void Autoscalers::refresh(Diagnostics& diagnostics) {
  if (cluster_.now() < next_refresh_) return;
  rebuild_pools(has_cluster_autoscaler(cluster_), diagnostics);
  options_ = flags_;
  for (const std::vector<std::string>& args :
       {sim::find_autoscaler_args(cluster_, given_flags_, diagnostics),
        nodepools::find_managed_autoscaler(cluster_, {}, given_flags_, diagnostics).args,
        nodepools::find_karpenter_args(cluster_, given_flags_, diagnostics)}) {
    options_ = nodepools::with_autoscaler_args(options_, args);
  }
  const bool has_other_taints = cluster_.taint_config() != options_.taints;
  cluster_.set_taint_config(options_.taints);
  next_refresh_ = has_other_taints ? kInfinitePast : cluster_.now() + kRefreshPoolsEvery;
}

void Autoscalers::rebuild_pools(bool runs_cluster_autoscaler, Diagnostics& diagnostics) {
  std::vector<NodePool> earlier;
  for (const PoolId id : cluster_.all<NodePool>().ids()) {
    if (cluster_[id].origin == NodePool::Origin::kInferred) earlier.push_back(cluster_[id]);
    cluster_.remove(id);
  }
  for (auto [name, pool] : declared_) {
    // It would put a pod on each node in the place of system pods, and here the real ones are there.
    pool.spec.system_requests = {};
    cluster_.put(std::move(pool));
  }
  if (nodepools::declares_its_pools(cluster_)) earlier.clear();
  const AutoscalerConfigMaps status = codec::read_autoscaler_config_maps(cluster_, diagnostics);
  nodepools::prepare_pools(cluster_, {.assume_pool = false, .config_maps = status}, diagnostics);

  for (const PoolId id : cluster_.all<NodePool>().ids()) {
    const NodePool& pool = cluster_[id];
    const bool has_limits =
        pool.origin == NodePool::Origin::kDeclared || pool.spec.total_max_nodes || names_a_group_of(status, pool);
    const bool is_karpenters = pool.spec.labels.has(kKarpenterPoolLabel);
    if (pool.groups.empty() || is_karpenters || (!has_limits && (!status.groups.empty() || !runs_cluster_autoscaler))) {
      cluster_.remove(id);
    } else if (!has_limits) {
      cluster_.update(id, [](NodePool& row) { row.meta.annotations.set(kUnknownLimits, known::kTrue); });
    }
  }
  // A pool that has shrunk to nothing can grow again.
  for (NodePool& pool : earlier) {
    if (cluster_.find<NodePool>({}, pool.meta.name) || !names_a_group_of(status, pool)) continue;
    for (NodeGroup& group : pool.groups) group.target_size = 0;
    cluster_.put(std::move(pool));
  }
}

}  // namespace stowage::shadow
