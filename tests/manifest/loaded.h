#pragma once

#include <string>

#include "base/format.h"
#include "codec/encode/encode.h"
#include "manifest/input.h"
#include "support/builders.h"
#include "yamljson/list_writer.h"

namespace stowage::test {

inline std::string written(const Cluster& cluster, yamljson::ListFormat format = yamljson::ListFormat::kYaml) {
  std::string text;
  codec::write_cluster(cluster, format, [&](std::string_view piece) { text += piece; });
  return text;
}

// A cluster read from text. The accessors look in the default namespace.
struct Loaded {
  explicit Loaded(std::string_view text, const manifest::LoadOptions& options = {})
      : input(manifest::load_text(text, options, cluster, diagnostics)) {}

  const Pod& pod(std::string_view name) const { return cluster[cluster.find<Pod>("default"_s, name)]; }
  const Workload& workload(WorkloadKind kind, std::string_view name) const {
    return cluster[cluster.find_workload(kind, "default"_s, name)];
  }
  std::string problems() const {
    std::string text;
    for (const Diagnostic& diagnostic : diagnostics.all()) text += diagnostic.str() + "\n";
    return text;
  }

  Cluster cluster;
  Diagnostics diagnostics;
  manifest::LoadedInput input;
};

// One document in flow style. `metadata` and `rest` are fields without braces.
inline std::string object_text(std::string_view api_version, std::string_view kind, std::string_view metadata,
                               std::string_view rest = "") {
  return fmt::format("---\n{{apiVersion: {}, kind: {}, metadata: {{{}}}, {}}}\n", api_version, kind, metadata, rest);
}

inline std::string pod_text(std::string_view metadata, std::string_view spec = "", std::string_view status = "") {
  return object_text(
      "v1", "Pod", metadata,
      fmt::format("spec: {{containers: [{{name: main, image: 'app:1'}}], {}}}, status: {{{}}}", spec, status));
}

inline std::string owned_by(std::string_view kind, std::string_view name, std::string_view api_version = "apps/v1") {
  return fmt::format("ownerReferences: [{{apiVersion: {}, kind: {}, name: {}, uid: o, controller: true}}]", api_version,
                     kind, name);
}

// It selects app=web.
inline std::string workload_text(std::string_view kind, std::string_view metadata, std::string_view spec = "",
                                 std::string_view image = "app:1") {
  return object_text("apps/v1", kind, metadata,
                     fmt::format("spec: {{selector: {{matchLabels: {{app: web}}}}, template: {{metadata: {{labels: "
                                 "{{app: web}}}}, spec: {{containers: [{{name: main, image: '{}'}}]}}}}, {}}}",
                                 image, spec));
}

inline std::string node_text(std::string_view metadata, std::string_view status = "") {
  return object_text("v1", "Node", metadata, fmt::format("status: {{capacity: {{cpu: 2, pods: 110}}, {}}}", status));
}

}  // namespace stowage::test
