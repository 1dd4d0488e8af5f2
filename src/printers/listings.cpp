#include "printers/listings.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <boost/endian/conversion.hpp>

#include "apimachinery/go_text.h"
#include "apimachinery/table/table_printer.h"
#include "base/json_fields.h"
#include "base/prefetch.h"
#include "codec/encode/encode.h"
#include "printers/text.h"

namespace stowage::printers {
namespace {

// A pod with the start of its name as numbers, so that sorting seldom has to follow the pointer.
struct ListedPod {
  Symbol ns;
  std::array<uint64_t, 4> prefix{};
  const Pod* pod;

  explicit ListedPod(const Pod& row) : ns(row.ns()), pod(&row) {
    std::array<char, sizeof(prefix)> text{};
    row.name.copy(text.data(), text.size());
    for (size_t i = 0; i < prefix.size(); ++i)
      prefix[i] = boost::endian::load_big_u64(reinterpret_cast<const unsigned char*>(&text[8 * i]));
  }

  friend bool operator<(const ListedPod& a, const ListedPod& b) {
    if (a.ns != b.ns) return a.ns < b.ns;
    for (size_t i = 0; i < a.prefix.size(); ++i) {
      if (a.prefix[i] != b.prefix[i]) return a.prefix[i] < b.prefix[i];
    }
    return a.pod->name < b.pod->name;
  }
};

void prefetch_names_after(std::span<const Pod* const> pods, size_t next) {
  constexpr size_t kAhead = 8;
  if (next + 2 * kAhead >= pods.size()) return;
  prefetch(pods[next + 2 * kAhead]);
  const Pod& near = *pods[next + kAhead];
  prefetch(near.name.data());
  prefetch(&near.cls->ns);
  prefetch(near.node_name.view().data());
}

// The API's Table for one kind, as kubectl prints it.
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

void append_csv_field(std::string& out, std::string_view field, char after) {
  // Only names that the API server would have refused need quotes.
  if (std::none_of(field.begin(), field.end(), [](char c) { return c <= ','; })) {
    out += field;
  } else {
    out += '"';
    for (const char c : field) out.append(c == '"' ? 2 : 1, c);
    out += '"';
  }
  out += after;
}

std::vector<const Pod*> listed_pods(const Cluster& cluster, const PodFilter& filter) {
  std::vector<ListedPod> listed;
  listed.reserve(cluster.pods().size());
  const bool filters = filter.is_set();
  cluster.pods().for_each([&](PodId, const Pod& pod) {
    if (!filters || filter.accepts(pod)) listed.emplace_back(pod);
  });
  std::sort(listed.begin(), listed.end());
  std::vector<const Pod*> pods(listed.size());
  std::transform(listed.begin(), listed.end(), pods.begin(), [](const ListedPod& entry) { return entry.pod; });
  return pods;
}

void write_csv(const Cluster& cluster, const PodFilter& filter, const yamljson::TextSink& sink) {
  constexpr size_t kChunk = size_t{64} * 1024;
  std::string out = "namespace,pod,node,phase\n";
  const std::vector<const Pod*> pods = listed_pods(cluster, filter);
  for (size_t i = 0; i < pods.size(); ++i) {
    prefetch_names_after(pods, i);
    const Pod* pod = pods[i];
    append_csv_field(out, pod->ns().view(), ',');
    append_csv_field(out, pod->name, ',');
    append_csv_field(out, pod->node_name.view(), ',');
    append_csv_field(out, name_of(pod->phase), '\n');
    if (out.size() < kChunk) continue;
    sink(out);
    out.clear();
  }
  sink(out);
}

std::string wide_tables(const Cluster& cluster, const PodFilter& filter) {
  WideTable nodes("Node", false);
  for (const NodeId node : cluster.node_index().by_name())
    nodes.add(codec::encode(cluster, cluster[node]), cluster.now());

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
