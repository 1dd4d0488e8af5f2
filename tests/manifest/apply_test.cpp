#include "manifest/apply.h"

#include <gmock/gmock.h>

#include "manifest/loaded.h"
#include "manifest/reader/documents.h"
#include "yamljson/document.h"

namespace stowage::test {
namespace {

manifest::Applied apply_text(Loaded& loaded, const std::string& text) {
  manifest::Applied outcome = manifest::Applied::kRefused;
  manifest::read_text(text, "step.yaml", loaded.diagnostics, [&](yamljson::Document& document) {
    outcome = manifest::apply_document(document, loaded.cluster, loaded.diagnostics);
  });
  return outcome;
}

TEST(Applying, UpdatesAWorkloadAsKubectlDoes) {
  struct Case {
    const char* name;
    std::string text;
    manifest::Applied want;
    int generation;
    bool same_template;
  };
  std::string reselected = workload_text("Deployment", "name: web");
  for (size_t at = 0; (at = reselected.find("app: web")) != std::string::npos;) reselected.replace(at, 8, "app: new");
  const Case cases[] = {
      {"the same again", workload_text("Deployment", "name: web"), manifest::Applied::kUnchanged, 1, true},
      {"a label", workload_text("Deployment", "name: web, labels: {a: b}"), manifest::Applied::kConfigured, 1, true},
      {"more replicas", workload_text("Deployment", "name: web", "replicas: 9"), manifest::Applied::kConfigured, 2,
       true},
      {"an image", workload_text("Deployment", "name: web", "", "app:2"), manifest::Applied::kConfigured, 2, false},
      {"no image", workload_text("Deployment", "name: web", "", ""), manifest::Applied::kRefused, 1, true},
      {"another selector", reselected, manifest::Applied::kRefused, 1, true},
      {"another name", workload_text("Deployment", "name: api"), manifest::Applied::kCreated, 1, true},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    Loaded loaded(workload_text("Deployment", "name: web", "replicas: 3"));
    loaded.cluster.update(loaded.cluster.all<Workload>().ids()[0], [](Workload& web) { web.status.ready = 3; });
    const Workload& web = loaded.workload(WorkloadKind::kDeployment, "web");
    const PodTemplate before = web.pod;
    EXPECT_EQ(apply_text(loaded, c.text), c.want) << loaded.problems();
    EXPECT_EQ(web.meta.generation, c.generation);
    EXPECT_EQ(web.pod == before, c.same_template);
    EXPECT_EQ(web.status.ready, 3);
  }
}

TEST(Applying, AdmitsANewPodAndLimitsItsUpdates) {
  Loaded loaded("");
  EXPECT_EQ(apply_text(loaded, pod_text("name: p", "priorityClassName: gone")), manifest::Applied::kRefused);
  EXPECT_TRUE(loaded.cluster.pods().empty());

  const std::string gated = pod_text("name: p", "schedulingGates: [{name: wait}]");
  EXPECT_EQ(apply_text(loaded, gated), manifest::Applied::kCreated);
  EXPECT_EQ(loaded.pod("p").spec().tolerations.size(), 2);
  EXPECT_EQ(apply_text(loaded, gated), manifest::Applied::kUnchanged);
  EXPECT_EQ(apply_text(loaded, pod_text("name: p")), manifest::Applied::kConfigured);
  EXPECT_FALSE(loaded.pod("p").is_gated());
  EXPECT_EQ(apply_text(loaded, pod_text("name: p", "nodeSelector: {a: b}")), manifest::Applied::kRefused);
  EXPECT_THAT(loaded.problems(), testing::HasSubstr("pod updates may not change"));
}

TEST(Applying, KeepsAPoolsGroupsAndANodesState) {
  const auto pool = [](int most) {
    return object_text("stowage.dev/v1alpha1", "NodePool", "name: a", fmt::format("spec: {{maxNodes: {}}}", most));
  };
  Loaded loaded(pool(3) + node_text("name: n1", "conditions: [{type: Ready, status: Unknown}]"));
  const PoolId id = loaded.cluster.find<NodePool>({}, "a");
  loaded.cluster.update(id, [](NodePool& row) { row.groups.push_back({.target_size = 2}); });
  EXPECT_EQ(apply_text(loaded, pool(5)), manifest::Applied::kConfigured);
  EXPECT_EQ(loaded.cluster[id].spec.max_nodes, 5);
  EXPECT_EQ(loaded.cluster[id].groups.size(), 1);

  EXPECT_EQ(apply_text(loaded, node_text("name: n1, labels: {disk: ssd}")), manifest::Applied::kConfigured);
  const Node& node = *loaded.cluster.get<Node>({}, "n1"_s);
  EXPECT_EQ(node.meta.labels.str(), "disk=ssd");
  EXPECT_EQ(node.readiness, Readiness::kUnknown);
}

TEST(Applying, AWorkloadTakesThePlaceOfItsStandIn) {
  Loaded loaded(pod_text("name: p, uid: p, labels: {app: web}, " + owned_by("ReplicaSet", "web")));
  EXPECT_EQ(apply_text(loaded, workload_text("ReplicaSet", "name: web")), manifest::Applied::kCreated);
  EXPECT_EQ(loaded.cluster[loaded.pod("p").owner].owner_state, OwnerState::kPresent);
}

}  // namespace
}  // namespace stowage::test
