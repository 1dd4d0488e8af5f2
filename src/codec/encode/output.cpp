
#include <algorithm>

#include "codec/encode/encode.h"
#include "codec/encode/pod_encoder.h"
#include "yamljson/list_writer.h"

namespace stowage::codec {
namespace {

template <class Row>
std::vector<const Row*> rows_in_list_order(const Cluster& cluster) {
  std::vector<std::pair<RowKey, const Row*>> keyed;
  cluster.all<Row>().for_each([&](Id<Row>, const Row& row) { keyed.emplace_back(key_of(row), &row); });
  std::sort(keyed.begin(), keyed.end(), [](const auto& left, const auto& right) {
    const RowKey& a = left.first;
    const RowKey& b = right.first;
    return a.kind != b.kind ? a.kind < b.kind : a.ns != b.ns ? a.ns < b.ns : a.name < b.name;
  });
  std::vector<const Row*> rows;
  rows.reserve(keyed.size());
  for (const auto& entry : keyed) rows.push_back(entry.second);
  return rows;
}

template <class... Rows>
void write_kinds(const Cluster& cluster, yamljson::ListWriter& writer) {
  const auto write_all = [&](const auto& rows) {
    for (const auto* row : rows) writer.add(encode(cluster, *row));
  };
  (write_all(rows_in_list_order<Rows>(cluster)), ...);
}

}  // namespace

void write_cluster(const Cluster& cluster, yamljson::ListFormat format, const yamljson::TextSink& sink) {
  yamljson::ListWriter writer(format, sink);
  // What others depend on comes first, so that kubectl can create the list from the top.
  write_kinds<Namespace, PriorityClass, RuntimeClass, StorageClass, ProvisioningPolicy, NodePool, Node, CsiNode,
              CsiDriver, CsiStorageCapacity, Unstructured, LimitRange, ResourceQuota, PersistentVolume,
              PersistentVolumeClaim, Service, PodDisruptionBudget>(cluster, writer);
  for (const Workload* workload : rows_in_list_order<Workload>(cluster)) {
    if (workload->owner_state == OwnerState::kPresent) writer.add(encode(cluster, *workload));
  }
  write_kinds<HorizontalPodAutoscaler, VerticalPodAutoscaler>(cluster, writer);
  PodEncoder pods(cluster);
  for (const Pod* pod : rows_in_list_order<Pod>(cluster)) writer.add(pods.encode(*pod));
  size_t serial = 0;
  for (const Event& event : cluster.events().all()) writer.add(encode(event, ++serial));
  writer.close();
}

}  // namespace stowage::codec
