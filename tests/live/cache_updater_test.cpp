#include "live/cache_updater.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "manifest/reader/documents.h"
#include "model/disruption.h"
#include "support/builders.h"
#include "yamljson/document.h"

namespace stowage::test {
namespace {

struct Transcript {
  Transcript() { cluster.set_now(kStart); }

  void put(const std::string& yaml) {
    Diagnostics diagnostics;
    manifest::read_text(yaml, "", diagnostics, [&](yamljson::Document& document) { cache_updater.put(document.body); });
  }
  PodId put_pod(std::string_view spec = "") {
    put(
        fmt::format("{{apiVersion: v1, kind: Pod, metadata: {{name: p, namespace: default, uid: u, ownerReferences: "
                    "[{{apiVersion: apps/v1, kind: ReplicaSet, name: web, controller: true}}]}}, spec: {{{}}}}}",
                    spec));
    return cluster.find<Pod>("default"_s, "p");
  }
  NodeId put_node(std::string_view spec = "") {
    put(fmt::format("{{apiVersion: v1, kind: Node, metadata: {{name: a}}, spec: {{{}}}}}", spec));
    return cluster.find_node("a"_s);
  }

  Cluster cluster;
  live::CacheUpdater cache_updater{cluster};
};

TEST(CacheUpdater, AStaleWatchTakesNoAssumptionBackButAnotherBindingDoes) {
  Transcript t;
  const NodeId node = t.put_node();
  const PodId pod = t.put_pod();
  t.cluster.update(pod, [](Pod& row) {
    row.node_name = "a"_s;
    row.assumed = true;
  });
  t.put_pod();
  EXPECT_TRUE(t.cluster[pod].assumed);
  EXPECT_EQ(t.cluster.node_info(node).pods.size(), 1);
  t.put_pod("nodeName: b");
  EXPECT_TRUE(t.cluster[pod].is_bound());
  EXPECT_TRUE(t.cluster.node_info(node).pods.empty());
}

TEST(CacheUpdater, AnOwnerMayComeLateAndGoEarly) {
  Transcript t;
  const WorkloadId owner = t.cluster[t.put_pod()].owner;
  EXPECT_EQ(t.cluster[owner].owner_state, OwnerState::kMissing);
  t.put("{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: web, namespace: default}, spec: {replicas: 3}}");
  EXPECT_EQ(t.cluster[owner].replicas, 3);
  t.cache_updater.remove("apps/v1", "ReplicaSet", "default"_s, "web");
  EXPECT_EQ(t.cluster[owner].owner_state, OwnerState::kMissing);
  t.cache_updater.remove("v1", "Pod", "default"_s, "p");
  EXPECT_TRUE(t.cluster.all<Workload>().empty());
}

TEST(CacheUpdater, ANodeIsStartingUntilItsTaintsAreLiftedAndAHeartbeatIsNoChange) {
  Transcript t;
  const NodeId node = t.put_node("taints: [{key: node.kubernetes.io/not-ready, effect: NoSchedule}]");
  EXPECT_FALSE(t.cluster[node].is_ready());
  t.put_node();
  EXPECT_TRUE(t.cluster[node].is_ready());
  const uint64_t stamp = t.cluster.nodes_generation();
  t.put_node();
  EXPECT_EQ(t.cluster.nodes_generation(), stamp);
}

TEST(CacheUpdater, ANodeWithAStartupTaintIsStillStarting) {
  const std::pair<const char*, bool> cases[] = {
      {"ebs.csi.aws.com/agent-not-ready", false},
      {"node.cluster.x-k8s.io/uninitialized", false},
      {"startup-taint.cluster-autoscaler.kubernetes.io/any", false},
      {"warming", false},
      {"busy", true},
      {"dedicated", true},
  };
  for (const auto& [key, is_ready] : cases) {
    SCOPED_TRACE(key);
    Transcript t;
    t.cluster.set_taint_config({.startup = {"warming"_s}, .status = {"busy"_s}});
    EXPECT_EQ(t.cluster[t.put_node(fmt::format("taints: [{{key: {}, effect: NoSchedule}}]", key))].is_ready(),
              is_ready);
  }
}

TEST(CacheUpdater, AResizingPodCountsWithWhatItStillHolds) {
  const std::pair<const char*, int64_t> cases[] = {
      {"containerStatuses: [{name: c}]", 1000},
      {"containerStatuses: [{name: c, resources: {requests: {cpu: '3'}}}]", 3000},
      {"containerStatuses: [{name: c, resources: {requests: {cpu: '1'}}, allocatedResources: {cpu: '2'}}]", 2000},
      {"containerStatuses: [{name: c, resources: {requests: {cpu: 500m}}}]", 1000},
      {"containerStatuses: [{name: c, resources: {requests: {cpu: 500m}}}], "
       "conditions: [{type: PodResizePending, status: 'True', reason: Infeasible}]",
       500},
  };
  Transcript t;
  const NodeId node = t.put_node();
  for (const auto& [status, milli_cpu] : cases) {
    SCOPED_TRACE(status);
    t.put(
        fmt::format("{{apiVersion: v1, kind: Pod, metadata: {{name: p, namespace: default}}, spec: {{nodeName: a, "
                    "containers: [{{name: c, resources: {{requests: {{cpu: '1'}}}}}}]}}, status: {{{}}}}}",
                    status));
    EXPECT_EQ(t.cluster.node_info(node).requested.milli_cpu, milli_cpu);
  }
}

TEST(CacheUpdater, KeepsProtectionsAndWarnsOnceOfAnInvalidAnnotation) {
  Transcript t;
  for (int i = 0; i < 2; ++i) {
    t.put(
        "{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: default, annotations: "
        "{stowage.dev/max-wait: '5', karpenter.sh/do-not-disrupt: 'true'}}}");
  }
  EXPECT_TRUE(has_do_not_disrupt(t.cluster[t.cluster.find<Pod>("default"_s, "p")], kStart));
  ASSERT_EQ(t.cluster.events().all().size(), 1);
  EXPECT_EQ(t.cluster.events().all().front().reason, "InvalidAnnotation"_s);
  EXPECT_EQ(t.cluster.events().all().front().count, 1);
}

}  // namespace
}  // namespace stowage::test
