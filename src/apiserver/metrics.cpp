#include "apiserver/metrics.h"

#include <cmath>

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

}  // namespace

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

}  // namespace stowage::apiserver
