#include "codec/output.h"

#include <algorithm>

#include "codec/encode/encode.h"
#include "codec/encode/pod_encoder.h"
#include "codec/json_writer.h"
#include "codec/yaml_writer.h"

namespace stowage {
namespace {

// Writes a List as kubectl prints one, without ever holding more than a few of its items.
class ListWriter {
 public:
  ListWriter(ListFormat format, const TextSink& sink) : json_(format == ListFormat::kJson), sink_(sink) {
    text_ = json_ ? "{\n    \"apiVersion\": \"v1\",\n    \"items\": [" : "apiVersion: v1\nitems:";
  }

  void add(json::object object) {
    constexpr size_t kPieceBytes = size_t{64} << 10;
    const json::value item(std::move(object));
    if (json_) {
      text_ += empty_ ? "\n        " : ",\n        ";
      write_json(item, text_, 8);
    } else {
      if (empty_) text_ += '\n';
      const size_t start = text_.size();
      write_yaml(item, text_, 2);
      text_[start] = '-';
    }
    empty_ = false;
    if (text_.size() < kPieceBytes) return;
    sink_(text_);
    text_.clear();
  }

  void close() {
    if (json_) {
      text_ += empty_ ? "" : "\n    ";
      text_ += "],\n    \"kind\": \"List\",\n    \"metadata\": {\n        \"resourceVersion\": \"\"\n    }\n}\n";
    } else {
      text_ += empty_ ? " []\n" : "";
      text_ += "kind: List\nmetadata:\n  resourceVersion: \"\"\n";
    }
    sink_(text_);
  }

 private:
  bool json_;
  const TextSink& sink_;
  std::string text_;
  bool empty_ = true;
};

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
void write_kinds(const Cluster& cluster, ListWriter& writer) {
  const auto write_all = [&](const auto& rows) {
    for (const auto* row : rows) writer.add(encode(cluster, *row));
  };
  (write_all(rows_in_list_order<Rows>(cluster)), ...);
}

}  // namespace

void write_cluster(const Cluster& cluster, ListFormat format, const TextSink& sink) {
  ListWriter writer(format, sink);
  // What others depend on comes first, so that kubectl can create the list from the top.
  write_kinds<Namespace, PriorityClass, RuntimeClass, StorageClass, NodePool, Node, CsiNode, OtherObject, LimitRange,
              ResourceQuota, PersistentVolume, PersistentVolumeClaim, Service, DisruptionBudget>(cluster, writer);
  for (const Workload* workload : rows_in_list_order<Workload>(cluster)) {
    if (workload->presence == Presence::kPresent) writer.add(encode(cluster, *workload));
  }
  write_kinds<HorizontalPodAutoscaler>(cluster, writer);
  PodEncoder pods(cluster);
  for (const Pod* pod : rows_in_list_order<Pod>(cluster)) writer.add(pods.encode(*pod));
  size_t serial = 0;
  for (const Event& event : cluster.events().all()) writer.add(encode(event, ++serial));
  writer.close();
}

}  // namespace stowage
