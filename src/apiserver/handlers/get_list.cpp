
#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>

#include <cmath>

#include "apiserver/backend.h"
#include "apiserver/handlers/handlers.h"
#include "apiserver/response_writer.h"
#include "base/format.h"
#include "base/strings.h"
#include "codec/encode/field_setters.h"
#include "controllers/usage.h"
#include "model/well_known.h"

namespace stowage::apiserver {
namespace {

json::object usage_object(int64_t milli_cpu, int64_t memory) {
  return {{"cpu", Quantity::from_milli(milli_cpu).str()}, {"memory", Quantity::from_bytes(memory).str()}};
}

bool measure_node(const Cluster& cluster, const StoredObject& entry, controllers::UsageMeter& meter,
                  json::object& body) {
  const NodeId node = cluster.find_node(Symbol(entry.key.name));
  if (!node || !cluster[node].is_ready()) return false;
  int64_t milli_cpu = 0;
  int64_t memory = 0;
  for (const PodId pod : cluster.node_info(node).pods) {
    milli_cpu += meter.use_of(cluster[pod], known::kCpu).value_or(0);
    memory += meter.use_of(cluster[pod], known::kMemory).value_or(0);
  }
  body["usage"] = usage_object(milli_cpu, memory);
  return true;
}

bool measure_pod(const Cluster& cluster, const StoredObject& entry, controllers::UsageMeter& meter,
                 json::object& body) {
  const Pod* pod = cluster.get(cluster.find<Pod>(Symbol(entry.key.ns), entry.key.name));
  if (pod == nullptr || pod->phase != PodPhase::kRunning || (pod->node && !cluster[pod->node].is_ready())) return false;
  json::array& containers = body["containers"].emplace_array();
  for (const Container* container : controllers::lasting_containers(pod->spec())) {
    const auto use_of = [&](Symbol resource) {
      const double share = controllers::container_share(pod->spec(), container->name, resource).value_or(0);
      return std::llround(share * static_cast<double>(meter.use_of(*pod, resource).value_or(0)));
    };
    containers.push_back(json::object{{"name", container->name.view()},
                                      {"usage", usage_object(use_of(known::kCpu), use_of(known::kMemory))}});
  }
  return true;
}

// Makes the NodeMetrics of the ready nodes, or the PodMetrics of the running pods of a namespace or of all, in list
// order. A pod uses its share of its workload's load, and nothing without one.
std::vector<StoredObjectPtr> measure(Backend& backend, const ApiResource& resource, std::string_view ns) {
  controllers::UsageMeter meter(backend.cluster);
  const std::string now = format_instant(backend.now());
  std::vector<StoredObjectPtr> measured;
  for (const StoredObjectPtr& entry : backend.store.cache(Symbol(resource.namespaced ? "Pod" : "Node")).all(ns)) {
    json::object body{
        {"apiVersion", resource.api_version}, {"kind", resource.kind}, {"timestamp", now}, {"window", "15s"}};
    if (!(resource.namespaced ? measure_pod : measure_node)(backend.cluster, *entry, meter, body)) continue;
    json::object& metadata = fields::ensure(body, "metadata");
    metadata["name"] = entry->key.name;
    metadata["creationTimestamp"] = now;
    codec::setters::put(metadata, "namespace", entry->key.ns);
    codec::setters::put(metadata, "labels", entry->labels);
    measured.push_back(std::make_shared<const StoredObject>(make_entry(std::move(body), 0)));
  }
  return measured;
}

// Where a page starts. A client holds it as the `continue` token.
struct Bookmark {
  uint64_t version = 0;
  std::string after;

  std::string token() const { return absl::WebSafeBase64Escape(fmt::format("{} {}", version, after)); }
  static Bookmark from(std::string_view token) {
    std::string text;
    Bookmark bookmark;
    const bool is_base64 = absl::WebSafeBase64Unescape(std::string(token), &text);
    std::string_view rest = text;
    if (!is_base64 || !absl::SimpleAtoi(std::string(strings::take_until(rest, ' ')), &bookmark.version) ||
        rest.empty()) {
      throw StatusError::bad_request("invalid continue token: continue key is not valid");
    }
    bookmark.after = rest;
    return bookmark;
  }
};

Bookmark start_of_page(const RequestInfo& call, const WatchCache& cache) {
  const uint64_t asked = version_asked_for(call);
  if (const std::string_view token = call.url.option("continue"); !token.empty()) {
    Bookmark bookmark = Bookmark::from(token);
    if (bookmark.version >= cache.forgotten) return bookmark;
    throw StatusError(
        410, "Expired",
        "The provided continue parameter is too old to display a consistent list result. You can start a new "
        "list without the continue parameter.");
  }
  if (call.url.option("resourceVersionMatch") != "Exact" || asked == 0) return {call.backend.store.version()};
  if (asked < cache.forgotten) throw expired(asked, cache);
  return {asked};
}

}  // namespace

SelectionPredicate selection_of(const RequestInfo& call) {
  return {call.kind(), call.ns, call.url.option("labelSelector"), call.url.option("fieldSelector")};
}

std::vector<StoredObjectPtr> selected_entries(const RequestInfo& call, const SelectionPredicate& selection) {
  std::vector<StoredObjectPtr> entries = call.resource.api_version == kMetricsVersion
                                             ? measure(call.backend, call.resource, call.ns)
                                             : call.backend.store.cache(call.kind()).all(call.ns);
  std::erase_if(entries, [&](const StoredObjectPtr& entry) { return !selection.matches(*entry); });
  return entries;
}

uint64_t version_asked_for(const RequestInfo& call) {
  const auto asked = static_cast<uint64_t>(call.url.number("resourceVersion").value_or(0));
  const uint64_t current = call.backend.store.version();
  if (asked <= current) return asked;
  throw StatusError(504, "Timeout", fmt::format("Timeout: Too large resource version: {}, current: {}", asked, current),
                    {{"ResourceVersionTooLarge", "", "Too large resource version"}});
}

StatusError expired(uint64_t version, const WatchCache& cache) {
  return {410, "Expired", fmt::format("too old resource version: {} ({})", version, cache.forgotten)};
}

http::Response get_object(const RequestInfo& call) {
  if (call.resource.api_version != kMetricsVersion) return object_response(call, *call.entry());
  SelectionPredicate selection = selection_of(call);
  selection.require_name(call.name);
  const std::vector<StoredObjectPtr> measured = selected_entries(call, selection);
  if (measured.empty()) throw not_found(call.resource, call.name);
  return object_response(call, *measured.front());
}

http::Response list_objects(const RequestInfo& call) {
  const SelectionPredicate selection = selection_of(call);
  if (call.resource.api_version == kMetricsVersion) return list_response(call, selected_entries(call, selection), {});
  const WatchCache& cache = call.backend.store.cache(call.kind());
  const Bookmark start = start_of_page(call, cache);
  const auto limit = static_cast<size_t>(call.url.number("limit").value_or(0));

  json::object metadata{{"resourceVersion", std::to_string(start.version)}};
  std::vector<StoredObjectPtr> page;
  cache.scan(call.ns, start.after, start.version, [&](const StoredObjectPtr& entry) {
    if (!selection.matches(*entry)) return true;
    const bool is_full = limit != 0 && page.size() == limit;
    if (is_full) metadata["continue"] = Bookmark{start.version, page.back()->key.path()}.token();
    if (!is_full) page.push_back(entry);
    return !is_full;
  });
  return list_response(call, std::move(page), metadata);
}

}  // namespace stowage::apiserver
