#include "apimachinery/patch/patch.h"
#include "apimachinery/schema/schema.h"
#include "yamljson/reading.h"

namespace stowage::reading {
namespace {

json::object manifest_of(const std::string& text) { return normalized(text).documents.at(0).body; }

json::object deployment_manifest(const std::string& pod_fields, const std::string& spec_fields = "") {
  return manifest_of("{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {" + spec_fields +
                     "selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {" + pod_fields +
                     "}}}}");
}

// What a cluster holds after `manifest` was created and someone made it `live`.
json::object dump_of(json::object live, const json::object* manifest) {
  json::object& metadata = live["metadata"].as_object();
  metadata["uid"] = "u";
  metadata["annotations"] = json::object{{"deployment.kubernetes.io/revision", "3"}};
  if (manifest != nullptr) {
    metadata["annotations"].as_object()["kubectl.kubernetes.io/last-applied-configuration"] =
        json::serialize(*manifest);
  }
  live["status"] = json::object{{"replicas", 7}};
  apimachinery::schema::apply_defaults(live);
  return live;
}

const std::string kApplyContainers =
    "containers: [{name: c, image: i, env: [{name: A, value: ''}], resources: {requests: {cpu: 0.5}}, "
    "ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]}], hostNetwork: false, volumes: [{name: v}]";

TEST(ApplyOver, AnUnchangedManifestChangesNothing) {
  const json::object manifest = deployment_manifest(kApplyContainers);
  for (const json::object* record : {&manifest, static_cast<const json::object*>(nullptr)}) {
    json::object live = dump_of(manifest, record);
    live["spec"].at("template").at("metadata").as_object()["annotations"] =
        json::object{{"kubectl.kubernetes.io/restartedAt", "then"}};
    const json::value before = live["spec"];
    apimachinery::schema::apply_over(live, manifest);
    EXPECT_EQ(live["spec"], before);
  }
}

TEST(ApplyOver, RemovesWhatTheAuthorRemovedAndKeepsTheClustersPart) {
  const json::object old =
      deployment_manifest(kApplyContainers + ", nodeSelector: {a: b}, tolerations: [{key: k}]", "replicas: 7, ");
  for (const json::object* record : {&old, static_cast<const json::object*>(nullptr)}) {
    json::object live = dump_of(old, record);
    apimachinery::schema::apply_over(
        live, deployment_manifest("containers: [{name: c, image: j}]", "strategy: {type: Recreate}, "));
    for (const std::string gone : {"nodeSelector", "tolerations", "volumes", "containers/0/resources/requests"}) {
      EXPECT_EQ(at(live, "/spec/template/spec/" + gone), "absent") << gone;
    }
    EXPECT_EQ(at(live, "/spec/template/spec/containers/0/image"), R"("j")");
    EXPECT_EQ(at(live, "/spec/strategy"), R"({"type":"Recreate"})");
    EXPECT_EQ(at(live, "/spec/replicas"), "7");
    EXPECT_EQ(at(live, "/status/replicas"), "7");
    EXPECT_EQ(at(live, "/metadata/uid"), R"("u")");
    EXPECT_EQ(at(live, "/metadata/annotations/deployment.kubernetes.io~1revision"), R"("3")");
  }
}

TEST(ApplyOver, KeepsWhatOthersAddedSinceTheLastApply) {
  const json::object old = deployment_manifest("containers: [{name: c, image: i}]");
  json::object live = dump_of(deployment_manifest("containers: [{name: proxy, image: p}, {name: c, image: i}]"), &old);
  apimachinery::schema::apply_over(live, deployment_manifest("containers: [{name: c, image: j}]"));
  EXPECT_EQ(at(live, "/spec/template/spec/containers/0/name"), R"("proxy")");
  EXPECT_EQ(at(live, "/spec/template/spec/containers/1/image"), R"("j")");
}

TEST(ApplyOver, OrdersAListAsThePatchOfKubectlDoes) {
  const json::object old = deployment_manifest("volumes: [{name: a}]");
  json::object live = dump_of(deployment_manifest("volumes: [{name: a}, {name: other}]"), &old);
  json::object patched = live;
  apimachinery::schema::apply_over(live, deployment_manifest("volumes: [{name: a}, {name: b}]"));
  apimachinery::patch::apply_strategic_patch(
      patched,
      object("spec: {template: {spec: {volumes: [{name: b}], $setElementOrder/volumes: [{name: a}, {name: b}]}}}"));
  apimachinery::schema::apply_defaults(patched);
  EXPECT_EQ(at(live, "/spec/template/spec/volumes"), at(patched, "/spec/template/spec/volumes"));
  EXPECT_EQ(at(live, "/spec/template/spec/volumes/2/name"), R"("other")");
}

TEST(ApplyOver, FollowsEachKindsOwnership) {
  struct Case {
    const char* type;
    const char* live;
    const char* manifest;
    const char* pointer;
    const char* want;
  };
  const char* const pod =
      "spec: {nodeName: n1, nodeSelector: {a: b}, tolerations: [{key: k}, {key: node.kubernetes.io/not-ready}]}";
  const Case cases[] = {
      {"v1, kind: Pod", pod, "spec: {}", "/spec/nodeName", R"("n1")"},
      {"v1, kind: Pod", pod, "spec: {}", "/spec/nodeSelector", "absent"},
      {"v1, kind: Pod", pod, "spec: {}", "/spec/tolerations", R"([{"key":"node.kubernetes.io/not-ready"}])"},
      {"v1, kind: Node", "metadata: {labels: {a: b}}", "metadata: {labels: {c: d}}", "/metadata/labels",
       R"({"a":"b","c":"d"})"},
      {"v1, kind: Node", "spec: {taints: [{key: k}]}", "spec: {taints: []}", "/spec/taints", "[]"},
      {"v1, kind: Node", "status: {allocatable: {cpu: 1, pods: 9}}", "status: {allocatable: {cpu: 2}}",
       "/status/allocatable", R"({"cpu":"2","pods":"9"})"},
      {"v1, kind: PersistentVolumeClaim", "spec: {volumeName: v}", "spec: {}", "/spec/volumeName", R"("v")"},
      {"policy/v1, kind: PodDisruptionBudget", "spec: {minAvailable: 1}", "spec: {maxUnavailable: 1}", "/spec",
       R"({"maxUnavailable":1})"},
      {"batch/v1, kind: Job", "spec: {template: {metadata: {labels: {job-name: j, a: b}}}}", "spec: {template: {}}",
       "/spec/template/metadata/labels", R"({"job-name":"j"})"},
      {"example.com/v1, kind: Thing", "spec: {a: 1}", "spec: {b: 2}", "/spec", R"({"b":2})"},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(std::string(c.type) + " " + c.pointer);
    const std::string head = std::string("{apiVersion: ") + c.type + ", ";
    json::object live = manifest_of(head + c.live + "}");
    apimachinery::schema::apply_over(live, manifest_of(head + c.manifest + "}"));
    EXPECT_EQ(at(live, c.pointer), c.want);
  }
}

}  // namespace
}  // namespace stowage::reading
