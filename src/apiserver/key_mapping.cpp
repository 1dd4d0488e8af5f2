#include "apiserver/key_mapping.h"

#include <absl/container/flat_hash_map.h>

namespace stowage::apiserver {
namespace {

const KindTraits* traits_of_stored_kind(Symbol kind) {
  static const auto by_kind = [] {
    absl::flat_hash_map<Symbol, const KindTraits*> rows;
    for (const KindTraits& row : kinds::kAll) rows[Symbol(row.qualified_kind())] = &row;
    return rows;
  }();
  const auto found = by_kind.find(kind);
  return found != by_kind.end() ? found->second : nullptr;
}

}  // namespace

std::optional<ObjectId> find_row(const Cluster& cluster, const ObjectKey& key) {
  const KindTraits* traits = traits_of_stored_kind(key.kind);
  const auto find = [&]<class Row>(Id<Row>) -> std::optional<ObjectId> {
    RowKey row_key{Symbol(key.ns), key.name};
    if constexpr (std::is_same_v<Row, Workload>) row_key.kind = filed_kind(traits->api_version, traits->kind);
    if constexpr (std::is_same_v<Row, ProvisioningPolicy> || std::is_same_v<Row, NodeClass> ||
                  std::is_same_v<Row, PodGroup> || std::is_same_v<Row, KueueObject> ||
                  std::is_same_v<Row, Unstructured>)
      row_key.kind = key.kind;
    const Id<Row> id = cluster.all<Row>().find(row_key);
    return id ? std::optional<ObjectId>(id) : std::nullopt;
  };
  const std::optional<ObjectId> row = std::visit(find, traits != nullptr ? traits->table : Id<Unstructured>{});
  const WorkloadId* workload = row ? std::get_if<WorkloadId>(&*row) : nullptr;
  return workload != nullptr && cluster[*workload].owner_state != OwnerState::kPresent ? std::nullopt : row;
}

ObjectKey key_of_row(const Cluster& cluster, const ObjectId& row) {
  const auto stored_key = [&]<class Row>(Id<Row> id) {
    RowKey key = key_of(cluster[id]);
    if constexpr (std::is_same_v<Row, Workload>) {
      const Workload& workload = cluster[id];
      const bool is_custom = workload.kind == WorkloadKind::kCustom;
      key.kind = stored_kind(is_custom ? workload.custom_api_version.view() : api_version_of(workload.kind),
                             workload.kind_name());
    }
    static const Symbol only_kind(kinds::traits_of<Row>().qualified_kind());
    return ObjectKey{key.kind.empty() ? only_kind : key.kind, key.ns.str(), std::string(key.name)};
  };
  return std::visit(stored_key, row);
}

std::vector<ObjectId> all_rows(const Cluster& cluster) {
  std::vector<ObjectId> rows;
  const auto add = [&]<class Row>(Id<Row>) {
    cluster.all<Row>().for_each([&](Id<Row> id, const Row&) { rows.emplace_back(id); });
  };
  ObjectKinds::for_each(add);
  KindList<Node, Pod>::for_each(add);
  return rows;
}

}  // namespace stowage::apiserver
