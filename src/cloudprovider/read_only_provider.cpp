#include "cloudprovider/read_only_provider.h"

#include <algorithm>
#include <functional>

#include "model/well_known.h"
#include "nodepools/group_limits.h"
#include "nodepools/node_group_builder.h"
#include "nodepools/pool_inference.h"
#include "nodepools/pools.h"

namespace stowage::cloudprovider {
namespace {

// A template node has stowage.dev/pool, but a real one only if its owner adds it. The pool's own nodes show that best.
bool new_nodes_have_pool_label(const Cluster& cluster, PoolId pool) {
  std::vector<NodeId> witnesses = cluster.nodes().ids();
  const auto is_member = [&](NodeId id) { return cluster.pool_of(cluster[id]) == pool; };
  if (std::ranges::any_of(witnesses, is_member)) std::erase_if(witnesses, std::not_fn(is_member));
  return witnesses.empty() || cluster[pool].spec.labels.has(known::kPool) ||
         std::ranges::any_of(witnesses, [&](NodeId id) { return cluster[id].meta.labels.has(known::kPool); });
}

}  // namespace

void ReadOnlyProvider::on_node(const NodeChange& change) {
  if (change.before == nullptr || change.before->meta.labels != change.node.meta.labels ||
      change.before->allocatable != change.node.allocatable || change.before->readiness != change.node.readiness) {
    is_stale_ = true;
  }
}

void ReadOnlyProvider::reconcile() {
  Cluster& cluster = context_.cluster;
  is_stale_ = false;
  context_.declared.empty() ? infer_pools_from_labels() : apply_declared_pools();
  std::map<std::pair<PoolId, size_t>, int> members;
  cluster.nodes().for_each([&](NodeId, const Node& node) {
    const nodepools::NodeGroupRef group = nodepools::group_of_node(cluster, node);
    ++members[{group.pool, group.index}];
  });
  for (const PoolId id : cluster.all<NodePool>().ids()) {
    const bool has_pool_label = new_nodes_have_pool_label(cluster, id);
    cluster.update(id, [&](NodePool& pool) {
      for (size_t index = 0; NodeGroup & group : pool.groups) {
        group.target_size = members[{id, index++}];
        group.template_node.provided_pool = pool.meta.name;
        if (!has_pool_label) group.template_node.meta.labels.erase(known::kPool);
      }
    });
  }
}

void ReadOnlyProvider::apply_declared_pools(std::map<Symbol, NodePool> others) {
  Cluster& cluster = context_.cluster;
  std::map<Symbol, NodePool> pools = context_.declared;
  pools.merge(others);
  for (const PoolId id : cluster.all<NodePool>().ids()) {
    if (!pools.contains(cluster[id].meta.name)) cluster.remove(id);
  }
  Diagnostics diagnostics;
  for (const auto& entry : pools) {
    NodePool pool = entry.second;
    if (has_real_nodes()) pool.spec.system_requests = {};
    nodepools::apply_pool(cluster, std::move(pool), {}, diagnostics);
  }
  for (const Diagnostic& diagnostic : diagnostics.all()) context_.api.log().rate_limited("warning", diagnostic.str());

  // The pods that stand in for a pool's systemRequests are in no API server, so nothing else would remove them.
  for (const PodId id : cluster.pods().ids()) {
    if (cluster[id].origin == nullptr && !cluster[id].node) cluster.remove(id);
  }
}

// A pool that has lost its last node is remembered, since it can grow again.
void ReadOnlyProvider::infer_pools_from_labels() {
  Diagnostics assumptions;
  for (NodePool& pool : nodepools::infer_pools(context_.cluster, {}, assumptions))
    context_.cluster.put(std::move(pool));
}

}  // namespace stowage::cloudprovider
