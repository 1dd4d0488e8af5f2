#include "apiserver/key_mapping.h"

#include <absl/container/flat_hash_map.h>

#include <array>

namespace stowage::apiserver {
namespace {

// In the order of AnyRow. Workloads, pool sources and other objects tell their kinds themselves.
constexpr std::array<std::string_view, std::variant_size_v<AnyRow>> kRowKinds{
    "Pod",
    "Node",
    "",
    "NodePool.stowage.dev",
    "Namespace",
    "Service",
    "PodDisruptionBudget.policy",
    "PriorityClass.scheduling.k8s.io",
    "RuntimeClass.node.k8s.io",
    "LimitRange",
    "ResourceQuota",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "StorageClass.storage.k8s.io",
    "CSINode.storage.k8s.io",
    "CSIDriver.storage.k8s.io",
    "CSIStorageCapacity.storage.k8s.io",
    "HorizontalPodAutoscaler.autoscaling",
    "VerticalPodAutoscaler.autoscaling.k8s.io",
    "",
    ""};

// An empty id of the table that holds a kind, and the kind as that table knows it.
struct Home {
  AnyRow table;
  Symbol kind;
};

Symbol stored_kind_of(WorkloadKind kind) { return stored_kind(api_version_of(kind), name_of(kind)); }

template <class... Rows>
absl::flat_hash_map<Symbol, Home> homes_of(KindList<Rows...> /*kinds*/) {
  absl::flat_hash_map<Symbol, Home> homes;
  for (const AnyRow& table : {AnyRow(PodId{}), AnyRow(NodeId{}), AnyRow(Id<Rows>{})...}) {
    homes[Symbol(kRowKinds[table.index()])] = {table};
  }
  for (uint8_t i = 0; i < static_cast<uint8_t>(WorkloadKind::kCustom); ++i) {
    const auto kind = static_cast<WorkloadKind>(i);
    homes[stored_kind_of(kind)] = {WorkloadId{}, Symbol(name_of(kind))};
  }
  for (const Symbol kind : {kKarpenterPoolKind, kNodeClassKind, kComputeClassKind})
    homes[kind] = {Id<ProvisioningPolicy>{}, kind};
  return homes;
}

template <class... Rows>
std::vector<AnyRow> rows_of(const Cluster& cluster, KindList<Rows...> /*kinds*/) {
  std::vector<AnyRow> rows;
  const auto add = [&](const auto& ids) { rows.insert(rows.end(), ids.begin(), ids.end()); };
  (add(cluster.all<Rows>().ids()), ...);
  add(cluster.nodes().ids());
  add(cluster.pods().ids());
  return rows;
}

}  // namespace

std::optional<AnyRow> find_row(const Cluster& cluster, const ObjectKey& key) {
  static const absl::flat_hash_map<Symbol, Home> homes = homes_of(ObjectKinds{});
  const auto typed = homes.find(key.kind);
  const Home home = typed != homes.end() ? typed->second : Home{Id<Unstructured>{}, key.kind};
  const auto find = [&]<class Row>(Id<Row>) -> std::optional<AnyRow> {
    const Id<Row> id = cluster.all<Row>().find({Symbol(key.ns), key.name, home.kind});
    return id ? std::optional<AnyRow>(id) : std::nullopt;
  };
  const std::optional<AnyRow> row = std::visit(find, home.table);
  const WorkloadId* workload = row ? std::get_if<WorkloadId>(&*row) : nullptr;
  return workload != nullptr && cluster[*workload].owner_state != OwnerState::kPresent ? std::nullopt : row;
}

ObjectKey key_of_row(const Cluster& cluster, const AnyRow& row) {
  const RowKey key = std::visit([&](auto id) { return key_of(cluster[id]); }, row);
  Symbol kind = key.kind.empty() ? Symbol(kRowKinds[row.index()]) : key.kind;
  if (const WorkloadId* id = std::get_if<WorkloadId>(&row)) {
    const Workload& workload = cluster[*id];
    kind = workload.kind == WorkloadKind::kCustom
               ? stored_kind(workload.custom_api_version.view(), workload.kind_name())
               : stored_kind_of(workload.kind);
  }
  return {kind, key.ns.str(), std::string(key.name)};
}

std::vector<AnyRow> all_rows(const Cluster& cluster) { return rows_of(cluster, ObjectKinds{}); }

}  // namespace stowage::apiserver
