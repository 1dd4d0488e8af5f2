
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

bool measure_node(const Cluster& cluster, const StoredObject& stored, controllers::UsageMeter& meter,
                  json::object& body) {
  const NodeId node = cluster.find_node(Symbol(stored.key.name));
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

bool measure_pod(const Cluster& cluster, const StoredObject& stored, controllers::UsageMeter& meter,
                 json::object& body) {
  const Pod* pod = cluster.get(cluster.find<Pod>(Symbol(stored.key.ns), stored.key.name));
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
  for (const StoredObjectPtr& stored : backend.store.cache(Symbol(resource.namespaced ? "Pod" : "Node")).all(ns)) {
    json::object body{
        {"apiVersion", resource.api_version}, {"kind", resource.kind}, {"timestamp", now}, {"window", "15s"}};
    if (!(resource.namespaced ? measure_pod : measure_node)(backend.cluster, *stored, meter, body)) continue;
    json::object& metadata = fields::ensure(body, "metadata");
    metadata["name"] = stored->key.name;
    metadata["creationTimestamp"] = now;
    codec::setters::put(metadata, "namespace", stored->key.ns);
    codec::setters::put(metadata, "labels", stored->labels);
    measured.push_back(std::make_shared<const StoredObject>(make_stored_object(std::move(body), 0)));
  }
  return measured;
}

// The start of a page of a list. A client holds it as the `continue` token.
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

Bookmark start_of_page(const RequestInfo& info, const WatchCache& cache) {
  const uint64_t asked = version_asked_for(info);
  if (const std::string_view token = info.url.option("continue"); !token.empty()) {
    Bookmark bookmark = Bookmark::from(token);
    if (bookmark.version >= cache.forgotten) return bookmark;
    throw StatusError(
        410, "Expired",
        "The provided continue parameter is too old to display a consistent list result. You can start a new "
        "list without the continue parameter.");
  }
  if (info.url.option("resourceVersionMatch") != "Exact" || asked == 0) return {info.backend.store.version()};
  if (asked < cache.forgotten) throw expired(asked, cache);
  return {asked};
}

}  // namespace

SelectionPredicate selection_of(const RequestInfo& info) {
  return {info.kind(), info.ns, info.url.option("labelSelector"), info.url.option("fieldSelector")};
}

std::vector<StoredObjectPtr> selected_objects(const RequestInfo& info, const SelectionPredicate& selection) {
  std::vector<StoredObjectPtr> objects = info.resource.api_version == kMetricsVersion
                                             ? measure(info.backend, info.resource, info.ns)
                                             : info.backend.store.cache(info.kind()).all(info.ns);
  std::erase_if(objects, [&](const StoredObjectPtr& stored) { return !selection.matches(*stored); });
  return objects;
}

uint64_t version_asked_for(const RequestInfo& info) {
  const auto asked = static_cast<uint64_t>(info.url.number("resourceVersion").value_or(0));
  const uint64_t current = info.backend.store.version();
  if (asked <= current) return asked;
  throw StatusError(504, "Timeout", fmt::format("Timeout: Too large resource version: {}, current: {}", asked, current),
                    {{"ResourceVersionTooLarge", "", "Too large resource version"}});
}

StatusError expired(uint64_t version, const WatchCache& cache) {
  return {410, "Expired", fmt::format("too old resource version: {} ({})", version, cache.forgotten)};
}

http::Response get_object(const RequestInfo& info) {
  if (info.resource.api_version != kMetricsVersion) return object_response(info, *info.object());
  SelectionPredicate selection = selection_of(info);
  selection.require_name(info.name);
  const std::vector<StoredObjectPtr> measured = selected_objects(info, selection);
  if (measured.empty()) throw not_found(info.resource, info.name);
  return object_response(info, *measured.front());
}

http::Response list_objects(const RequestInfo& info) {
  const SelectionPredicate selection = selection_of(info);
  if (info.resource.api_version == kMetricsVersion) return list_response(info, selected_objects(info, selection), {});
  const WatchCache& cache = info.backend.store.cache(info.kind());
  const Bookmark start = start_of_page(info, cache);
  const auto limit = static_cast<size_t>(info.url.number("limit").value_or(0));

  json::object metadata{{"resourceVersion", std::to_string(start.version)}};
  std::vector<StoredObjectPtr> page;
  cache.scan(info.ns, start.after, start.version, [&](const StoredObjectPtr& stored) {
    if (!selection.matches(*stored)) return true;
    const bool is_full = limit != 0 && page.size() == limit;
    if (is_full) metadata["continue"] = Bookmark{start.version, page.back()->key.path()}.token();
    if (!is_full) page.push_back(stored);
    return !is_full;
  });
  return list_response(info, std::move(page), metadata);
}

}  // namespace stowage::apiserver
