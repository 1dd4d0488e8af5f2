#include <gmock/gmock.h>

#include <boost/json/serialize.hpp>

#include "apimachinery/schema/schema.h"
#include "codec/snapshot_marks.h"
#include "manifest/apply.h"
#include "manifest/loaded.h"
#include "manifest/reader/documents.h"
#include "yamljson/document.h"

namespace stowage::test {
namespace {

using testing::HasSubstr;

std::string deployment_named(std::string_view name, std::string_view metadata = "") {
  return workload_text("Deployment", fmt::format("name: {}, {}", name, metadata));
}

std::string dumped_in(std::string_view ns, std::string_view name) {
  return deployment_named(name, fmt::format("namespace: {0}, uid: {0}-{1}", ns, name));
}

TEST(ManifestNamespace, ComesFromTheFlagOrFromTheNamesInTheDump) {
  const std::string web = deployment_named("web");
  const std::string api = deployment_named("api");
  const std::string in_prod = dumped_in("prod", "web");
  const std::string in_both = in_prod + dumped_in("stage", "web");
  const struct {
    const char* name;
    std::string input;
    manifest::ManifestOptions options;
    const char* workloads;  // null: an error
    const char* said = "";
  } cases[] = {
      {"no namesake", dumped_in("prod", "db") + web, {}, "default/web prod/db"},
      {"one namesake", in_prod + web, {}, "prod/web", "go to prod"},
      {"the dump comes last", web + in_prod, {}, "prod/web"},
      {"a new one follows the others", in_prod + web + api, {}, "prod/api prod/web"},
      {"default has the name too", in_prod + dumped_in("default", "web") + web, {}, "default/web prod/web"},
      {"only one namespace has all",
       in_both + dumped_in("stage", "api") + web + api,
       {},
       "prod/web stage/api stage/web"},
      {"each has its own", in_prod + dumped_in("stage", "api") + web + api, {}, "prod/web stage/api"},
      {"two namespaces", in_both + web, {}, nullptr, "could belong to prod or stage\n  fix: say which with -n"},
      {"one name of many", in_prod + web + api + deployment_named("db"), {}, nullptr, "`-n prod`"},
      {"the flag decides", in_both + web, {.ns = "stage"_s}, "prod/web stage/web"},
      {"the flag asks for a copy", in_prod + web, {.ns = "default"_s}, "default/web prod/web", "a separate copy"},
      {"a stated one stays", deployment_named("api", "namespace: a") + web, {.ns = "b"_s}, "a/api b/web"},
      {"the flag only selects the system's pods",
       dumped_in("kube-system", "dns") + web,
       {.ns = "kube-system"_s, .ns_selects = true},
       "default/web kube-system/dns",
       "only chooses what is shown"},
      {"a new app joins a dumped namespace", in_prod + api, {.ns = "prod"_s, .ns_selects = true}, "prod/api prod/web"},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    const Loaded loaded(c.input, {.manifests = c.options});
    EXPECT_THAT(loaded.problems(), HasSubstr(c.said));
    ASSERT_EQ(loaded.diagnostics.has_errors(), c.workloads == nullptr) << loaded.problems();
    if (c.workloads == nullptr) continue;
    std::set<std::string> keys;
    loaded.cluster.all<Workload>().for_each([&](WorkloadId, const Workload& one) { keys.insert(one.meta.key()); });
    EXPECT_EQ(fmt::format("{}", fmt::join(keys, " ")), c.workloads);
  }
}

TEST(ManifestOverADump, LeavesTheReplicasToAnHpaUnlessItChangesThem) {
  const auto stating = [](int count) {
    return workload_text("Deployment", "name: web", fmt::format("replicas: {}", count));
  };
  const std::string unrecorded = workload_text("Deployment", "name: web, uid: u", "replicas: 9");
  const std::string recorded = workload_text(
      "Deployment", R"(name: web, uid: u, annotations: {stowage.dev/applied-fields: '{"spec":{"replicas":3}}'})",
      "replicas: 9");
  const std::string hpa =
      object_text("autoscaling/v2", "HorizontalPodAutoscaler", "name: h, uid: h",
                  "spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 20}");
  const std::tuple<const char*, std::string, int> cases[] = {
      {"no HPA", recorded + stating(3), 3},
      {"as last applied", recorded + stating(3) + hpa, 9},
      {"another than last applied", recorded + hpa + stating(5), 5},
      {"nothing records the last", unrecorded + hpa + stating(5), 9},
      {"a second manifest differs", unrecorded + hpa + stating(3) + stating(5), 5},
      {"switched off", unrecorded + hpa + stating(0), 0},
  };
  for (const auto& [name, input, replicas] : cases) {
    const Loaded loaded(input);
    EXPECT_EQ(loaded.workload(WorkloadKind::kDeployment, "web").replicas, replicas) << name;
    EXPECT_EQ(loaded.problems().find("an HPA scales it") != std::string::npos, replicas == 9) << name;
  }
}

std::string web_with_pod_spec(std::string_view metadata, std::string_view pod_spec) {
  return object_text("apps/v1", "Deployment", fmt::format("name: web, {}", metadata),
                     fmt::format("spec: {{selector: {{matchLabels: {{a: b}}}}, template: {{metadata: {{labels: {{a: "
                                 "b}}}}, spec: {{{}}}}}}}",
                                 pod_spec));
}

std::string snapshot_of_text(const std::string& text) {
  std::string snapshot;
  Diagnostics diagnostics;
  manifest::read_text(text, "", diagnostics, [&](yamljson::Document& document) {
    apimachinery::schema::apply_defaults(document.body);
    codec::redact_for_snapshot(document.body);
    snapshot += json::serialize(document.body) + "\n";
  });
  return snapshot;
}

TEST(ManifestOverASnapshot, TellsWhatAdmissionAddedFromWhatItsAuthorRemoved) {
  const std::string managed = R"(uid: u, managedFields: [{manager: helm, fieldsV1: {"f:spec": {"f:selector": {},
      "f:template": {"f:spec": {"f:nodeSelector": {}, "f:containers": {'k:{"name":"c"}': {"f:name": {}, "f:image": {},
      "f:resources": {}}}}}}}}])";
  const std::string live =
      "nodeSelector: {a: b}, containers: [{name: c, image: i, resources: {requests: {cpu: 1}}}, "
      "{name: proxy, image: p}]";
  const std::string container = "containers: [{name: c, image: i, env: [{name: K, value: v}]}]";
  const struct {
    const char* name;
    std::string metadata;
    std::string pod_spec;
    bool rolls_out;
    const char* said;
  } cases[] = {
      {"unchanged", managed, "nodeSelector: {a: b}, " + container, false, "taken to be running already"},
      {"without its selector", managed, container, true, ""},
      {"no record", "uid: u", "nodeSelector: {a: b}, " + container, true, "whether admission added those"},
  };
  for (const auto& c : cases) {
    const Loaded loaded(snapshot_of_text(web_with_pod_spec(c.metadata, live)) + web_with_pod_spec("", c.pod_spec));
    const Workload& web = loaded.workload(WorkloadKind::kDeployment, "web");
    EXPECT_EQ(web.loaded_pod != web.pod, c.rolls_out) << c.name;
    EXPECT_THAT(loaded.problems(), HasSubstr(c.said)) << c.name;
  }
}

TEST(ManifestOverASnapshot, RecordsNoValueThatOnlyTheLastManifestHad) {
  const std::string annotated = R"(uid: u, annotations: {kubectl.kubernetes.io/last-applied-configuration:
      '{"spec":{"replicas":3,"template":{"spec":{"env":"hush","containers":[{"name":"c","image":"hush"}]}}}}'})";
  const std::string snapshot = snapshot_of_text(web_with_pod_spec(annotated, "containers: [{name: c, image: i}]"));
  EXPECT_THAT(snapshot, testing::AllOf(HasSubstr(R"(\"replicas\":3)"), testing::Not(HasSubstr("hush"))));
}

TEST(ApplyStep, NeitherRollsASnapshotOutNorCopiesItsWorkloads) {
  const std::string pod_spec = "containers: [{name: c, image: i, args: [x]}]";
  Loaded loaded(snapshot_of_text(web_with_pod_spec("uid: u", pod_spec)) + dumped_in("prod", "api"));
  const PodTemplate before = loaded.workload(WorkloadKind::kDeployment, "web").pod;
  std::vector<manifest::Applied> outcomes;
  manifest::read_text(web_with_pod_spec("", pod_spec) + deployment_named("api"), "", loaded.diagnostics,
                      [&](yamljson::Document& document) {
                        outcomes.push_back(manifest::apply_document(document, loaded.cluster, loaded.diagnostics));
                      });
  EXPECT_THAT(outcomes, testing::ElementsAre(manifest::Applied::kUnchanged, manifest::Applied::kRefused));
  EXPECT_EQ(loaded.workload(WorkloadKind::kDeployment, "web").pod, before);
  EXPECT_THAT(loaded.problems(), HasSubstr("the dump has this name in prod"));
}

}  // namespace
}  // namespace stowage::test
