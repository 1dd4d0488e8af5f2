#include <benchmark/benchmark.h>
#include <fmt/core.h>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "apimachinery/schema/schema.h"
#include "manifest/reader/documents.h"
#include "manifest/validate.h"
#include "yamljson/document.h"
#include "yamljson/json_writer.h"
#include "yamljson/yaml_writer.h"

namespace stowage {
namespace {

constexpr std::string_view kBenchNode = R"({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "node",
  "labels": {"kubernetes.io/hostname": "node", "kubernetes.io/os": "linux", "topology.kubernetes.io/zone": "zone-a"}},
  "status": {"allocatable": {"cpu": "32", "memory": "128Gi", "pods": "110"},
    "capacity": {"cpu": "32", "memory": "128Gi", "pods": "110"}, "conditions": [{"type": "Ready", "status": "True"}]}})";

constexpr std::string_view kBenchReplicaSet = R"({"apiVersion": "apps/v1", "kind": "ReplicaSet",
  "metadata": {"name": "web", "namespace": "default"},
  "spec": {"replicas": 10, "selector": {"matchLabels": {"app": "web"}}, "template": {"metadata": {"labels": {"app": "web"}},
    "spec": {"containers": [{"name": "main", "image": "nginx:1.27", "resources": {"requests": {"cpu": "250m", "memory": "512Mi"}}}],
      "topologySpreadConstraints": [{"maxSkew": 1, "topologyKey": "topology.kubernetes.io/zone",
        "whenUnsatisfiable": "DoNotSchedule", "labelSelector": {"matchLabels": {"app": "web"}}}]}}}})";

constexpr std::string_view kBenchDumpedPod = R"({"apiVersion": "v1", "kind": "Pod",
  "metadata": {"name": "web-7b45cd544d-2gwml", "generateName": "web-7b45cd544d-", "namespace": "shop",
    "uid": "6d2d82a1-0000-4000-8000-000000000001", "resourceVersion": "27131", "creationTimestamp": "2025-03-18T14:13:28Z",
    "labels": {"app": "web", "pod-template-hash": "7b45cd544d"}, "annotations": {"prometheus.io/scrape": "true"},
    "ownerReferences": [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web-7b45cd544d",
      "uid": "6d2d82a1-0000-4000-8000-000000000002", "controller": true, "blockOwnerDeletion": true}]},
  "spec": {"containers": [{"name": "main", "image": "registry.example/shop/web:1.27.3", "imagePullPolicy": "IfNotPresent",
      "env": [{"name": "PORT", "value": "8080"}, {"name": "POD", "valueFrom": {"fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.name"}}}],
      "ports": [{"containerPort": 8080, "protocol": "TCP"}],
      "readinessProbe": {"httpGet": {"path": "/healthz", "port": 8080, "scheme": "HTTP"}, "timeoutSeconds": 1,
        "periodSeconds": 10, "successThreshold": 1, "failureThreshold": 3},
      "resources": {"requests": {"cpu": "250m", "memory": "512Mi"}, "limits": {"memory": "1Gi"}},
      "terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File",
      "volumeMounts": [{"name": "kube-api-access-x7k2p", "readOnly": true, "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount"}]}],
    "dnsPolicy": "ClusterFirst", "enableServiceLinks": true, "nodeName": "node-17", "preemptionPolicy": "PreemptLowerPriority",
    "priority": 0, "restartPolicy": "Always", "schedulerName": "default-scheduler", "securityContext": {},
    "serviceAccount": "default", "serviceAccountName": "default", "terminationGracePeriodSeconds": 30,
    "tolerations": [{"key": "node.kubernetes.io/not-ready", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300},
      {"key": "node.kubernetes.io/unreachable", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}],
    "volumes": [{"name": "kube-api-access-x7k2p", "projected": {"defaultMode": 420, "sources": [
      {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
      {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
      {"downwardAPI": {"items": [{"path": "namespace", "fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.namespace"}}]}}]}}]},
  "status": {"phase": "Running", "hostIP": "10.0.0.17", "podIP": "10.4.0.9", "podIPs": [{"ip": "10.4.0.9"}],
    "qosClass": "Burstable", "startTime": "2025-03-18T14:13:28Z",
    "conditions": [{"type": "Initialized", "status": "True", "lastProbeTime": null, "lastTransitionTime": "2025-03-18T14:13:28Z"},
      {"type": "Ready", "status": "True", "lastProbeTime": null, "lastTransitionTime": "2025-03-18T14:13:31Z"},
      {"type": "ContainersReady", "status": "True", "lastProbeTime": null, "lastTransitionTime": "2025-03-18T14:13:31Z"},
      {"type": "PodScheduled", "status": "True", "lastProbeTime": null, "lastTransitionTime": "2025-03-18T14:13:28Z"}],
    "containerStatuses": [{"name": "main", "ready": true, "started": true, "restartCount": 0, "lastState": {},
      "state": {"running": {"startedAt": "2025-03-18T14:13:30Z"}}, "image": "registry.example/shop/web:1.27.3",
      "imageID": "registry.example/shop/web@sha256:87cb88c7d75ba46df6d0172f265502c3cf7e220387cb88c7d75ba46df6d0172f",
      "containerID": "containerd://87cb88c7d75ba46df6d0172f265502c3cf7e220387cb88c7d75ba46df6d0172f"}]}})";

json::value bench_list(std::initializer_list<std::pair<std::string_view, int>> parts) {
  json::array items;
  for (const auto& [text, count] : parts) items.insert(items.end(), count, json::parse(text));
  return json::object{{"apiVersion", "v1"}, {"kind", "List"}, {"items", std::move(items)}};
}

// The argument is 0 to read only, and 1 to check and default too.
void time_reading(benchmark::State& state, const std::string& text) {
  while (state.KeepRunning()) {
    Diagnostics diagnostics;
    manifest::read_text(text, "bench", diagnostics, [&](yamljson::Document& document) {
      if (state.range(0) == 0 || !apimachinery::schema::normalize(document, diagnostics)) return;
      apimachinery::schema::apply_defaults(document.body);
      manifest::validate(document, diagnostics);
    });
    if (!diagnostics.all().empty()) state.SkipWithError(diagnostics.all()[0].str().c_str());
  }
  state.SetBytesProcessed(state.iterations() * std::ssize(text));
  state.SetLabel(fmt::format("{:.1f} MB", static_cast<double>(text.size()) / 1e6));
}

void read_manifests_json(benchmark::State& state) {
  time_reading(state, json::serialize(bench_list({{kBenchNode, 5'000}, {kBenchReplicaSet, 14'000}})));
}

void read_dump_json(benchmark::State& state) {
  std::string text;
  yamljson::write_json(bench_list({{kBenchDumpedPod, 3'000}}), text);
  time_reading(state, text);
}

void read_dump_yaml(benchmark::State& state) {
  std::string text;
  yamljson::write_yaml(bench_list({{kBenchDumpedPod, 3'000}}), text);
  time_reading(state, text);
}

BENCHMARK(read_manifests_json)->Arg(0)->Arg(1)->Unit(benchmark::kMillisecond);
BENCHMARK(read_dump_json)->Arg(0)->Arg(1)->Unit(benchmark::kMillisecond);
BENCHMARK(read_dump_yaml)->Arg(0)->Arg(1)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace stowage
