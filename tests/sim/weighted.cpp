#include "sim/weighted.h"

#include <fmt/core.h>

#include "support/manifests.h"

namespace stowage::test {
namespace {

std::string after_comma(std::string_view entries) { return entries.empty() ? "" : fmt::format(", {}", entries); }

}  // namespace

std::string WeightedApp::yaml() const {
  std::string terms;
  for (const auto& [value, weight] : weights) {
    terms +=
        fmt::format("{{weight: {}, preference: {{matchExpressions: [{{key: {}, operator: In, values: [{}]}}]}}}}, ",
                    weight, key, value);
  }
  const std::string spec =
      fmt::format("affinity: {{nodeAffinity: {{preferredDuringSchedulingIgnoredDuringExecution: [{}]{}}}{}}}{}", terms,
                  after_comma(node_affinity), after_comma(affinity), after_comma(pod_spec));
  return yaml::workload(kind, name, fmt::format("replicas: {}", replicas), cpu, spec,
                        fmt::format("stowage.dev/weights: {}{}", mode, after_comma(annotations)));
}

std::string pool_of_fours(std::string_view name, int min, int max, std::string_view more) {
  return yaml::pool(name, fmt::format("allocatable: {{cpu: 1900m, memory: 8Gi}}, minNodes: {}, maxNodes: {}{}", min,
                                      max, after_comma(more)));
}

Counts pods_by(const Cluster& cluster, std::string_view app, std::string_view key) {
  Counts counts;
  cluster.pods().for_each([&](PodId, const Pod& pod) {
    if (!pod.is_active() || pod.cls->labels.get(Symbol("app")) != app) return;
    ++counts[pod.node ? cluster[pod.node].meta.labels.get(Symbol(key)).str() : ""];
  });
  return counts;
}

Counts nodes_by_pool(const Cluster& cluster) {
  Counts counts;
  cluster.nodes().for_each([&](NodeId, const Node& node) { ++counts[node.pool_name().str()]; });
  return counts;
}

int count_events(const Cluster& cluster, std::string_view reason) {
  int count = 0;
  for (const Event& event : cluster.events().all()) count += event.reason == reason ? event.count : 0;
  return count;
}

}  // namespace stowage::test
