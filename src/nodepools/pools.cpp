#include "nodepools/pools.h"

#include <algorithm>

#include "base/format.h"
#include "model/catalogue.h"
#include "model/well_known.h"
#include "nodepools/node_group_builder.h"

namespace stowage::nodepools {
namespace {

std::vector<NodeId> members_of_pool(const Cluster& cluster, Symbol name) {
  std::vector<NodeId> members;
  cluster.nodes().for_each([&](NodeId id, const Node& node) {
    if (node.pool_name() == name) members.push_back(id);
  });
  return members;
}

// Gives each member the pod that stands for the pool's present systemRequests, or none.
void stand_in_for_system_pods(Cluster& cluster, const NodePool& pool, std::span<const NodeId> members) {
  for (const NodeId member : members) {
    const Symbol node_name = cluster[member].meta.name;
    const std::string name = fmt::format("{}-{}", kSystemRequestsPod, node_name);
    const PodId present = cluster.find<Pod>(known::kKubeSystem, name);
    if (present && effective_requests(cluster[present].spec()) == pool.spec.system_requests) continue;
    if (present) cluster.remove(present);
    if (pool.spec.system_requests.empty()) continue;
    for (Pod& pod : make_static_pods(cluster, pool.groups.front(), node_name)) {
      if (pod.name == name) cluster.add(std::move(pod));
    }
  }
}

// What the cloud is doing goes on when the spec changes.
void carry_cloud_state(const NodePool& before, NodePool& pool) {
  for (NodeGroup& group : pool.groups) {
    const auto old = std::ranges::find(before.groups, group.zone, &NodeGroup::zone);
    if (old == before.groups.end()) continue;
    group.target_size = old->target_size;
    group.failed = old->failed;
    group.failure = old->failure;
  }
}

// Null unless a live provider has it in a pool. Simulations are spared the look-up.
const NodeGroup* provided_group_of(const Cluster& cluster, const Node& node) {
  const NodePool* pool = node.provided_pool ? cluster.get(cluster.pool_of(node)) : nullptr;
  const std::optional<size_t> index = pool != nullptr ? group_index(*pool, node) : std::nullopt;
  return index ? &pool->groups[*index] : nullptr;
}

// A ComputeClass does not count: it serves only the pods that select it.
bool provisions_for_any_pod(const Cluster& cluster) {
  bool found = cluster.provisions_any_machine();
  cluster.all<ProvisioningPolicy>().for_each([&](Id<ProvisioningPolicy>, const ProvisioningPolicy& source) {
    found =
        found || (!source.rules.empty() && (source.kind == kKarpenterPoolKind || source.meta.name == known::kDefault));
  });
  return found;
}

void note_missing_system_pods(const Cluster& cluster, Diagnostics& diagnostics) {
  bool has_system_pods = false;
  cluster.all<NodePool>().for_each(
      [&](PoolId, const NodePool& pool) { has_system_pods |= !pool.spec.system_requests.empty(); });
  cluster.all<Workload>().for_each(
      [&](WorkloadId, const Workload& workload) { has_system_pods |= workload.meta.ns == known::kKubeSystem; });
  cluster.pods().for_each([&](PodId, const Pod& pod) { has_system_pods |= pod.ns() == known::kKubeSystem; });
  if (has_system_pods) return;
  diagnostics.note({.message = "the input has no system pods; real nodes carry some (kube-proxy, DNS, logging), "
                               "which leaves less room",
                    .fix = "give each NodePool `systemRequests: {cpu: 200m, memory: 300Mi}` or what yours take"});
}

// In a real cluster those of common add-ons need no flag, or one waiting pod would grow a group to its maximum.
bool is_startup_taint(const Cluster& cluster, Symbol key) {
  if (cluster.taint_config().is_startup(key)) return true;
  if (!cluster.is_shared() || cluster.taint_config().is_status(key)) return false;
  return key.view().ends_with("/agent-not-ready") || key == known::kTaintNotReady ||
         key == "node.kubernetes.io/network-unavailable" || key == "node.cloudprovider.kubernetes.io/uninitialized" ||
         key == "node.cluster.x-k8s.io/uninitialized" || key == "karpenter.sh/unregistered" ||
         key == "cni.istio.io/not-ready";
}

}  // namespace

void prepare_pools(Cluster& cluster, const PoolSetup& setup, Diagnostics& diagnostics, const PoolLocator& locate) {
  const std::vector<PoolId> declared = cluster.all<NodePool>().ids();
  for (const PoolId id : declared) {
    Diagnostics found;
    apply_pool(cluster, cluster[id], setup, found, locate ? locate(cluster[id], "") : Diagnostic{});
    for (Diagnostic diagnostic : found.all()) {
      if (!diagnostic.file.empty()) diagnostic.line = locate(cluster[id], diagnostic.field).line;
      diagnostic.severity == Severity::kError ? diagnostics.error(diagnostic) : diagnostics.warn(diagnostic);
    }
  }
  if (declared.empty() && setup.autoscale) {
    std::vector<NodePool> pools = infer_pools(cluster, setup.config_maps, diagnostics);
    if (cluster.nodes().empty() && setup.assume_pool && !provisions_for_any_pod(cluster))
      pools.push_back(assume_pool(cluster, diagnostics));
    for (NodePool& pool : pools) {
      apply_priority_patterns(pool, setup.config_maps.priorities, diagnostics);
      cluster.put(std::move(pool));
    }
  }
  if (setup.autoscale && !cluster.all<ProvisioningPolicy>().empty()) {
    for (NodePool& pool : pools_of_karpenters_nodes(cluster, diagnostics)) cluster.put(std::move(pool));
  }
  if (!cluster.all<NodePool>().empty() && !diagnostics.has_errors()) note_missing_system_pods(cluster, diagnostics);
}

PoolId apply_pool(Cluster& cluster, NodePool pool, const PoolSetup& setup, Diagnostics& diagnostics,
                  const Diagnostic& where) {
  const std::vector<NodeId> members = members_of_pool(cluster, pool.meta.name);
  if (!check_pool(cluster, pool, members, diagnostics, where)) return {};
  build_node_groups(cluster, pool, members);
  apply_priority_patterns(pool, setup.config_maps.priorities, diagnostics);
  if (const NodePool* before = cluster.get<NodePool>({}, pool.meta.name)) carry_cloud_state(*before, pool);
  const PoolId id = cluster.put(std::move(pool));
  stand_in_for_system_pods(cluster, cluster[id], members);
  return id;
}

std::vector<int> missing_initial_nodes(const NodePool& pool) {
  std::vector<int> sizes;
  int total = 0;
  const bool is_empty = std::ranges::all_of(pool.groups, [](const NodeGroup& group) { return group.target_size == 0; });
  for (const NodeGroup& group : pool.groups) {
    const int wanted = std::min(pool.spec.initial_nodes.value_or(group.min_nodes), group.max_nodes);
    total += sizes.emplace_back(std::max(group.target_size, wanted));
  }
  // A total is spread evenly over the zones.
  int wanted_total = pool.spec.initial_nodes ? 0 : pool.total_min_nodes;
  if (pool.spec.total_initial_nodes && is_empty) wanted_total = *pool.spec.total_initial_nodes;
  for (; total < wanted_total; ++total) {
    std::optional<size_t> smallest;
    for (size_t i = 0; i < sizes.size(); ++i) {
      if (sizes[i] < pool.groups[i].max_nodes && (!smallest || sizes[i] < sizes[*smallest])) smallest = i;
    }
    if (!smallest) break;
    ++sizes[*smallest];
  }
  for (size_t i = 0; i < sizes.size(); ++i) sizes[i] -= pool.groups[i].target_size;
  return sizes;
}

std::optional<size_t> group_index(const NodePool& pool, const Node& node) {
  const Symbol zone = node.zone();
  const auto found = std::ranges::find(pool.groups, zone, &NodeGroup::zone);
  if (found != pool.groups.end()) return found - pool.groups.begin();
  if (!pool.groups.empty() && (zone.empty() || pool.groups.front().zone.empty())) return 0;
  return std::nullopt;
}

const NodeGroupOptions& group_options_of(const Cluster& cluster, const Node& node) {
  static constexpr NodeGroupOptions kUnset;
  const NodeGroup* group = provided_group_of(cluster, node);
  return group != nullptr ? group->options : kUnset;
}

bool is_undeletable(const Cluster& cluster, const Node& node) {
  const NodeGroup* group = provided_group_of(cluster, node);
  return group != nullptr &&
         std::binary_search(group->undeletable_nodes.begin(), group->undeletable_nodes.end(), node.meta.name);
}

bool has_startup_taint(const Cluster& cluster, const Node& node) {
  return std::ranges::any_of(node.taints, [&](const Taint& taint) { return is_startup_taint(cluster, taint.key); });
}

void drop_startup_and_status_taints(const Cluster& cluster, Node& node) {
  std::erase_if(node.taints, [&](const Taint& taint) {
    return is_startup_taint(cluster, taint.key) || cluster.taint_config().is_status(taint.key);
  });
}

std::optional<double> list_price(const Node& node, bool spot) {
  const MachineType* machine = find_machine_type(node.instance_type().view());
  // The catalogue has no prices for attached cards.
  if (machine == nullptr || node.allocatable.get(known::kNvidiaGpu).value() > machine->gpus) return std::nullopt;
  return machine->price(spot);
}

std::optional<NodePrice> price_of(const Cluster& cluster, const Node& node) {
  const NodePool* pool = cluster.get(cluster.pool_of(node));
  if (pool != nullptr && pool->spec.price_per_hour) return NodePrice{*pool->spec.price_per_hour, false};
  const bool is_declared = pool != nullptr && pool->origin == NodePool::Origin::kDeclared;
  std::optional<double> price = list_price(node, node.is_spot() || (is_declared && pool->spec.spot));
  if (!price && is_declared && node.instance_type().empty()) price = pool->price_per_hour;
  return price ? std::optional(NodePrice{*price, true}) : std::nullopt;
}

}  // namespace stowage::nodepools
