#pragma once

#include "support/fake_api_server.h"

// The objects that the tests of steering and of `release` put in an API server. Each text is a flow mapping's entries.
namespace stowage::test {

inline const std::string kPoolGate = "schedulingGates: [{name: stowage.dev/pool}]";

inline std::string and_then(std::string_view entries) { return entries.empty() ? "" : fmt::format(", {}", entries); }

struct SteeredPod {
  std::string name = "web-0";
  std::string spec = kPoolGate;
  std::string annotations;
  std::string status = "phase: Pending";
  std::string owner = "ReplicaSet";  // of the name web; empty for none
  std::string mode = "ratio";
  std::string key = "pool";  // its terms are KEY=a, of weight 2, and KEY=b, of weight 1
  std::string pinned_to;     // a or b
  std::string labels = "app: web";

  std::string term(std::string_view value) const {
    return fmt::format("{{matchExpressions: [{{key: {}, operator: In, values: [{}]}}]}}", key, value);
  }
  std::string metadata() const {
    const std::string pin = pinned_to.empty() ? "" : fmt::format(", stowage.dev/term: '{}'", pinned_to == "a" ? 1 : 2);
    return fmt::format("labels: {{{}}}, annotations: {{stowage.dev/weights: {}{}{}}}", labels, mode, pin,
                       and_then(annotations));
  }
  std::string whole_spec() const {
    const std::string required =
        fmt::format(", requiredDuringSchedulingIgnoredDuringExecution: {{nodeSelectorTerms: [{}]}}", term(pinned_to));
    return fmt::format(
        "containers: [{{name: main, image: nginx, resources: {{requests: {{cpu: 500m}}}}}}], "
        "affinity: {{nodeAffinity: {{preferredDuringSchedulingIgnoredDuringExecution: "
        "[{{weight: 2, preference: {}}}, {{weight: 1, preference: {}}}]{}}}}}{}",
        term("a"), term("b"), pinned_to.empty() ? "" : required, and_then(spec));
  }
  std::string yaml() const {
    const std::string reference =
        fmt::format(", ownerReferences: [{{apiVersion: {}/v1, kind: {}, name: web, uid: web, controller: true}}]",
                    owner == "Job" ? "batch" : "apps", owner);
    return fmt::format(
        "{{apiVersion: v1, kind: Pod, metadata: {{name: {}, namespace: default, {}{}}}, spec: {{{}}}, status: "
        "{{{}}}}}\n---\n",
        name, metadata(), owner.empty() ? "" : reference, whole_spec(), status);
  }
  // Its controller, with this pod as the template.
  std::string owner_yaml(int replicas) const {
    if (owner.empty()) return "";
    return fmt::format(
        "{{apiVersion: {}/v1, kind: {}, metadata: {{name: web, namespace: default, uid: web}}, spec: {{replicas: {}, "
        "selector: {{matchLabels: {{app: web}}}}, template: {{metadata: {{{}}}, spec: {{{}}}}}}}}}\n---\n",
        owner == "Job" ? "batch" : "apps", owner, replicas, metadata(), whole_spec());
  }
};

inline const json::object& pod_in(const FakeApiServer& server, std::string_view name) {
  static const json::object none;
  const json::object* pod = server.find(kubeclient::kPods, "default", name);
  return pod != nullptr ? *pod : none;
}

inline std::string annotation_of(const json::object& object, std::string_view key) {
  return std::string(fields::text(fields::child(object, "metadata", "annotations"), key));
}

inline std::vector<std::string> gates_of(const json::object& pod) {
  std::vector<std::string> gates;
  fields::each(fields::child(pod, "spec"), "schedulingGates",
               [&](const json::object& gate) { gates.emplace_back(fields::text(gate, "name")); });
  return gates;
}

// Plays the ReplicaSet: a second after each eviction there is a gated pod, named new-N.
inline void replace_evicted_pods(FakeApiServer& server) {
  server.on("POST", "/eviction", [&server, count = std::make_shared<int>()](const FakeRequest&) {
    server.after(1s,
                 [&server, count] { server.put_yaml(SteeredPod{.name = fmt::format("new-{}", (*count)++)}.yaml()); });
    return std::nullopt;
  });
}

}  // namespace stowage::test
