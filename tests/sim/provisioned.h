#pragma once

#include <absl/strings/str_join.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "codec/encode/encode.h"
#include "sim/trial.h"
#include "support/manifests.h"
#include "yamljson/list_writer.h"

// For the tests of what makes pools.
namespace stowage::test {

// A Deployment whose one container has these resources.
inline std::string app_with(std::string_view name, int replicas, std::string_view resources,
                            std::string_view pod = "") {
  std::string text = yaml::deployment(name, replicas, "", pod);
  const std::string_view image = "image: nginx";
  return text.insert(text.find(image) + image.size(), fmt::format(", resources: {{{}}}", resources));
}

// "2 c6a.large spot, 1 m5.large": the nodes by type.
inline std::string fleet_of(const Cluster& cluster) {
  std::map<std::string, int> counts;
  cluster.nodes().for_each(
      [&](NodeId, const Node& node) { ++counts[node.instance_type().str() + (node.is_spot() ? " spot" : "")]; });
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [type, count] : counts) parts.push_back(fmt::format("{} {}", count, type));
  return absl::StrJoin(parts, ", ");
}

inline int pods_without_node(const Cluster& cluster) {
  int count = 0;
  cluster.pods().for_each([&](PodId, const Pod& pod) { count += pod.awaits_node() ? 1 : 0; });
  return count;
}

inline std::string messages_of(const Cluster& cluster, std::string_view reason) {
  std::string text;
  for (const Event& event : cluster.events().all()) text += event.reason == reason ? event.message + "\n" : "";
  return text;
}

inline std::string exported_list(const Cluster& cluster) {
  std::string text;
  codec::write_cluster(cluster, yamljson::ListFormat::kYaml, [&](std::string_view piece) { text += piece; });
  return text + "---\n";
}

inline std::string problems_of_input(const std::string& source) {
  Diagnostics diagnostics;
  const sim::SimulationInput input(sim::SimulationInput::Text{source}, {}, diagnostics);
  return text_of(diagnostics);
}

}  // namespace stowage::test
