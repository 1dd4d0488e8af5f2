#include "nodepools/pools.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/format.h"
#include "model/catalogue.h"
#include "model/well_known.h"
#include "nodepools/node_group_builder.h"
#include "nodepools/pool_inference.h"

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

// A change of the spec keeps the groups' targets and failures.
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

void report_missing_system_pods(const Cluster& cluster, Diagnostics& diagnostics) {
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

struct MachineIdentity {
  std::string name;
  std::string provider_id;
};

// Long enough for any pool, and short enough for the hostname label.
constexpr size_t kPoolNameInNode = 36;

MachineIdentity gke_identity(std::string_view pool, const NodeGroup& group, Random& random) {
  const Node& sample = group.template_node;
  std::string name = sample.meta.name.str();
  name.resize(name.rfind('-') + 1);
  if (name.empty()) name = fmt::format("gke-cluster-{}-{:08x}-", pool, stable_hash(group.name) >> 32);
  append_name_suffix(name, random.next(), 4);
  const std::string project = sample.provider_id.substr(0, sample.provider_id.find('/', std::size("gce://")));
  return {name, fmt::format("{}/{}/{}", project, group.zone, name)};
}

MachineIdentity eks_identity(const NodeGroup& group, Random& random) {
  const Symbol region = group.template_node.region();
  const std::string domain = region.empty() || region == "us-east-1" ? "ec2" : region.str() + ".compute";
  const uint64_t address = random.next();
  return {
      fmt::format("ip-10-{}-{}-{}.{}.internal", address % 32, (address >> 8) % 256, 4 + (address >> 16) % 250, domain),
      fmt::format("aws:///{}/i-0{:016x}", group.zone, random.next())};
}

MachineIdentity identity_in(const NodePool& pool, const NodeGroup& group, Random& random) {
  const std::string_view pool_name = pool.meta.name.view().substr(0, kPoolNameInNode);
  const Node& sample = group.template_node;
  if (sample.provider_id.starts_with("gce://")) return gke_identity(pool_name, group, random);
  if (sample.provider_id.starts_with("aws://")) return eks_identity(group, random);

  constexpr std::string_view kScaleSet = "-vmss";
  const size_t scale_set = sample.meta.name.view().find(kScaleSet);
  const bool in_scale_set = scale_set != std::string_view::npos;
  std::string name = in_scale_set ? fmt::format("{}{}0", sample.meta.name.view().substr(0, scale_set), kScaleSet)
                                  : fmt::format("{}-", pool_name);
  append_name_suffix(name, random.next(), 5);
  return {name, "stowage://" + name};
}

// Gives each group the highest priority whose pattern matches, unless the pool's spec has one. As in the priority
// expander, a pattern is in Go's dialect and may match any part of the name.
void apply_priority_patterns(NodePool& pool, std::span<const AutoscalerConfigMaps::Priority> priorities,
                             Diagnostics& diagnostics) {
  if (pool.spec.priority) return;
  for (const AutoscalerConfigMaps::Priority& priority : priorities) {
    const RE2 pattern(priority.pattern, RE2::Quiet);
    if (!pattern.ok()) {
      diagnostics.warn(
          {.object = "ConfigMap kube-system/cluster-autoscaler-priority-expander",
           .field = "data.priorities",
           .message = fmt::format("\"{}\" is no regular expression, and matches no group", priority.pattern),
           .fix = "write a pattern such as .*spot.*"});
      continue;
    }
    for (NodeGroup& group : pool.groups) {
      if (RE2::PartialMatch(group.name, pattern) || RE2::PartialMatch(pool.meta.name.str(), pattern)) {
        group.priority = std::max(group.priority.value_or(priority.value), priority.value);
      }
    }
  }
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
  if (!cluster.all<NodePool>().empty() && !diagnostics.has_errors()) report_missing_system_pods(cluster, diagnostics);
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

std::optional<NodePrice> price_of(const Cluster& cluster, const Node& node) {
  const NodePool* pool = cluster.get(cluster.pool_of(node));
  if (pool != nullptr && pool->spec.price_per_hour) return NodePrice{*pool->spec.price_per_hour, false};
  const bool is_declared = pool != nullptr && pool->origin == NodePool::Origin::kDeclared;
  std::optional<double> price = list_price(node, node.is_spot() || (is_declared && pool->spec.spot));
  if (!price && is_declared && node.instance_type().empty()) price = pool->price_per_hour;
  return price ? std::optional(NodePrice{*price, true}) : std::nullopt;
}

Node make_node(const Cluster& cluster, const NodePool& pool, const NodeGroup& group, Random& random) {
  MachineIdentity identity = identity_in(pool, group, random);
  while (cluster.find<Node>({}, identity.name)) identity = identity_in(pool, group, random);
  Node node = group.template_node;
  node.meta.name = Symbol(identity.name);
  node.meta.labels.set(known::kHostname, node.meta.name);
  node.provider_id = std::move(identity.provider_id);
  return node;
}

std::vector<Pod> make_static_pods(Cluster& cluster, const NodeGroup& group, Symbol node_name) {
  std::vector<Pod> pods;
  for (const StaticPod& source : group.static_pods) {
    std::string name = fmt::format("{}-{}", source.name, node_name);
    if (cluster.find<Pod>(source.pod.ns, name)) continue;
    pods.push_back({.name = std::move(name),
                    .cls = cluster.intern(source.pod),
                    .node_name = node_name,
                    .scheduled = cluster.now(),
                    .started = cluster.now(),
                    .ready_since = cluster.now(),
                    .phase = PodPhase::kRunning,
                    .mirror = true});
  }
  return pods;
}

}  // namespace stowage::nodepools
