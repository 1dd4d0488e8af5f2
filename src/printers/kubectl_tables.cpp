#include "printers/kubectl_tables.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "apimachinery/go_text.h"
#include "apimachinery/table/table_printer.h"
#include "base/json_fields.h"
#include "codec/encode/encode.h"
#include "printers/text.h"
#include "sim/lookup.h"

namespace stowage::printers {
namespace {

// What kubectl prints of the API's table for one kind.
class WideTable {
 public:
  WideTable(std::string_view kind, bool shows_namespace) : printer_(kind), shows_namespace_(shows_namespace) {
    TextTable::Row titles;
    if (shows_namespace_) titles.emplace_back("NAMESPACE");
    for (const apimachinery::TableColumnDefinition& column : printer_.columns())
      titles.push_back(absl::AsciiStrToUpper(column.name));
    table_.add(std::move(titles));
  }

  void add(const json::object& object, Instant now) {
    TextTable::Row row;
    if (shows_namespace_) row.emplace_back(fields::metadata_text(object, "namespace"));
    for (const json::value& cell : printer_.cells(object, now)) row.push_back(apimachinery::go_value(cell));
    table_.add(std::move(row));
  }

  std::string str() const { return table_.str(); }

 private:
  apimachinery::TablePrinter printer_;
  bool shows_namespace_;
  TextTable table_;
};

}  // namespace

std::string wide_tables(const Cluster& cluster, const PodFilter& filter) {
  WideTable nodes("Node", false);
  for (const NodeId node : sim::nodes_by_name(cluster)) nodes.add(codec::encode(cluster, cluster[node]), cluster.now());

  WideTable pods("Pod", filter.ns.empty());
  for (const Pod* pod : listed_pods(cluster, filter)) pods.add(codec::encode(cluster, *pod), cluster.now());

  std::vector<const HorizontalPodAutoscaler*> listed;
  cluster.all<HorizontalPodAutoscaler>().for_each([&](HpaId, const HorizontalPodAutoscaler& hpa) {
    if (filter.ns.empty() || hpa.meta.ns == filter.ns) listed.push_back(&hpa);
  });
  std::sort(listed.begin(), listed.end(), [](const auto* a, const auto* b) {
    return std::pair(a->meta.ns, a->meta.name) < std::pair(b->meta.ns, b->meta.name);
  });
  WideTable hpas("HorizontalPodAutoscaler", filter.ns.empty());
  for (const HorizontalPodAutoscaler* hpa : listed) hpas.add(codec::encode(cluster, *hpa), cluster.now());
  return printable(nodes.str() + "\n" + pods.str() + (listed.empty() ? "" : "\n" + hpas.str()));
}

}  // namespace stowage::printers
