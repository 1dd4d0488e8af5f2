#include "sim/lookup.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/did_you_mean.h"
#include "base/format.h"
#include "nodepools/provisioning_rules.h"

namespace stowage::sim {
namespace {

// The name that was most likely meant, else a few of those that exist.
std::string suggest_names(std::string_view typed, std::vector<std::string_view> names) {
  std::sort(names.begin(), names.end());
  const auto longer = std::find_if(names.begin(), names.end(), [&](auto name) { return name.starts_with(typed); });
  if (const auto likely = did_you_mean(typed, names)) return fmt::format("did you mean {}?", *likely);
  if (longer != names.end()) return fmt::format("did you mean {}?", *longer);
  if (names.empty()) return {};
  const size_t shown = std::min<size_t>(names.size(), 5);
  return fmt::format("there {} {}{}", names.size() == 1 ? "is" : "are",
                     fmt::join(names.begin(), names.begin() + static_cast<ptrdiff_t>(shown), ", "),
                     shown < names.size() ? fmt::format(" and {} more", names.size() - shown) : "");
}

// A workload of another kind that has the name.
std::string suggest_workload(const Cluster& cluster, const ResourceArg& target) {
  std::string fix;
  cluster.all<Workload>().for_each([&](WorkloadId, const Workload& workload) {
    if (workload.meta.name != target.name || !fix.empty()) return;
    fix = fmt::format("did you mean {}/{}{}?", typed_kind(workload.kind_name()), target.name,
                      workload.meta.ns == target.ns ? "" : fmt::format(" in namespace {}", workload.meta.ns));
  });
  return fix;
}

std::string suggest_object(const Cluster& cluster, const ResourceArg& target, const std::vector<RowKey>& objects) {
  std::vector<std::string_view> names;
  std::set<Symbol> other_namespaces;
  for (const RowKey& object : objects) {
    if (object.ns == target.ns) names.push_back(object.name);
    if (object.name == target.name) other_namespaces.insert(object.ns);
  }
  if (!other_namespaces.empty()) {
    return fmt::format("there is one in namespace {}", fmt::join(other_namespaces, " and in "));
  }
  const std::string workload = target.ns.empty() ? "" : suggest_workload(cluster, target);
  return workload.empty() ? suggest_names(target.name, std::move(names)) : workload;
}

// A custom resource that owns pods or workloads, by its kind in lower case or the plural of that.
WorkloadId find_custom_owner(const Cluster& cluster, const ResourceArg& target) {
  WorkloadId found;
  cluster.all<Workload>().for_each([&](WorkloadId id, const Workload& owner) {
    if (owner.kind != WorkloadKind::kCustom || owner.meta.ns != target.ns || owner.meta.name != target.name) return;
    const std::string kind = typed_kind(owner.kind_name());
    if (target.kind == kind || target.kind == kind + "s" || target.kind == kind + "es") found = id;
  });
  return found;
}

void require_zone(const Cluster& cluster, std::string_view name, Diagnostic place) {
  std::set<std::string_view> zones;
  cluster.nodes().for_each([&](NodeId, const Node& node) { zones.insert(node.zone().view()); });
  cluster.all<NodePool>().for_each([&](PoolId, const NodePool& pool) {
    for (const NodeGroup& group : pool.groups) zones.insert(group.zone.view());
  });
  zones.erase("");
  if (zones.contains(name)) return;
  place.message = fmt::format("no node or pool is in zone {}", name);
  place.fix = suggest_names(name, {zones.begin(), zones.end()});
  throw InputError(place);
}

}  // namespace

ObjectId find_object(const Cluster& cluster, const ResourceArg& target, Diagnostic place) {
  std::vector<RowKey> others;
  const Symbol last_kind = target.kind == "Job" ? filed_kind(WorkloadKind::kVolcanoJob) : Symbol{};
  const Symbol first_kind = target.is_volcano_job ? last_kind : target.kind;
  const auto find = [&]<class Row>(Id<Row>) -> std::optional<ObjectId> {
    for (const Symbol kind : {first_kind, last_kind}) {
      if (const Id<Row> id = cluster.all<Row>().find({target.ns, target.name, kind})) return id;
    }
    cluster.all<Row>().for_each([&](Id<Row>, const Row& row) {
      if (const RowKey key = key_of(row); key.kind == first_kind || key.kind == last_kind) others.push_back(key);
    });
    return std::nullopt;
  };
  const KindTraits* traits = kinds::parse(target.kind.view());
  if (const WorkloadId owner = traits == nullptr ? find_custom_owner(cluster, target) : WorkloadId{}) return owner;
  if (const auto id = std::visit(find, traits != nullptr ? traits->table : Id<Unstructured>{})) return *id;
  if (target.kind == "NodePool") {
    if (const auto id = find(KarpenterPoolId{})) return *id;
  }
  place.message = fmt::format("there is no {} {}{}", typed_kind(target.spelled_kind()), target.name,
                              target.ns.empty() ? "" : fmt::format(" in namespace {}", target.ns));
  place.fix = suggest_object(cluster, target, others);
  throw InputError(place);
}

std::vector<NodeId> find_nodes(const Cluster& cluster, const ResourceArg& target, const Diagnostic& place) {
  if (target.kind == "Node") return {std::get<NodeId>(find_object(cluster, target, place))};
  const bool by_zone = target.kind == "Zone";
  if (by_zone) {
    require_zone(cluster, target.name, place);
  } else if (!nodepools::names_provisioner(cluster, Symbol(target.name))) {
    find_object(cluster, target, place);
  }
  std::vector<NodeId> nodes = cluster.node_index().by_name();
  std::erase_if(nodes, [&, name = Symbol(target.name)](NodeId id) {
    if (by_zone) return cluster[id].zone() != name;
    if (const KarpenterNodePool* pool = cluster.get(cluster.karpenter_pool_of(cluster[id])))
      return !names_karpenter_nodes(name, pool->meta.name, cluster[id].meta.labels.get(kCapacityTypeLabel));
    const NodePool* pool = cluster.get(cluster.pool_of(cluster[id]));
    return pool == nullptr || !matches_name(*pool, name);
  });
  return nodes;
}

Symbol workload_name(const Cluster& cluster, const Pod& pod) {
  if (const Workload* owner = cluster.get(cluster.top_owner(pod.owner))) return owner->meta.name;
  std::string_view name = pod.name;
  const std::string suffix = "-" + pod.node_name.str();
  if (pod.mirror && name.ends_with(suffix)) name.remove_suffix(suffix.size());
  return Symbol(name);
}

bool is_on_dead_node(const Cluster& cluster, const Pod& pod) { return pod.node && !cluster[pod.node].is_up(); }

bool is_available(const Cluster& cluster, const Pod& pod) {
  return pod.is_ready() && pod.is_active() && !is_on_dead_node(cluster, pod);
}

bool belongs_to_node(const Cluster& cluster, const Pod& pod) {
  const Workload* owner = cluster.get(pod.owner);
  return pod.mirror || (owner != nullptr && owner->kind == WorkloadKind::kDaemonSet);
}

}  // namespace stowage::sim
