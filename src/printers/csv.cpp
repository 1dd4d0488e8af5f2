#include "printers/csv.h"

#include <algorithm>

namespace stowage::printers {
namespace {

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

}  // namespace

void write_csv(const Cluster& cluster, const PodFilter& filter, const yamljson::TextSink& sink) {
  constexpr size_t kChunk = size_t{64} * 1024;
  std::string out = "namespace,pod,node,phase\n";
  for (const Pod* pod : listed_pods(cluster, filter)) {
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

}  // namespace stowage::printers
