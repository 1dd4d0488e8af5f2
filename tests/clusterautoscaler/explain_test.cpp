#include <gmock/gmock.h>

#include "clusterautoscaler/rig.h"
#include "explain/unremovable_causes.h"
#include "model/well_known.h"

namespace stowage::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

void add_roomy_and_subject(Rig& rig, int min_nodes = 0) {
  PoolSpec spec = plain_pool(min_nodes, 10);
  spec.price_per_hour = 0.1;
  rig.add_pool("main", spec);
  rig.add_node("main", "subject");
  rig.cluster.put(node("roomy", "16", "64Gi"));
}

std::vector<std::string> reasons_of(const explain::NodeVerdict& verdict) {
  std::vector<std::string> reasons;
  reasons.reserve(verdict.blockers.size());
  for (const explain::NodeBlocker& blocker : verdict.blockers)
    reasons.push_back(blocker.pod_reason.empty() ? blocker.reason : blocker.pod_reason);
  return reasons;
}

PodTemplate spread_over_zones(std::string_view cpu) {
  return pod_template("web", cpu, "", [](PodSpec& spec) {
    spec.spread = {{.topology_key = known::kZone, .selector = selector("app=web")}};
  });
}

TEST(ExplainNode, NamesEachPodRuleAndItsFix) {
  const PodTemplate web = pod_template("web");
  const PodTemplate scratch = pod_template("web", "100m", "", add_scratch_volume);
  struct Case {
    PodTemplate pod;
    WorkloadKind kind;
    const char* want_reason;
    const char* want_fix;
  };
  const Case cases[] = {
      {in_kube_system(web), WorkloadKind::kReplicaSet, "UnmovableKubeSystemPod",
       "add a PodDisruptionBudget that selects app=web"},
      {annotated(web, "safe-to-evict", "false"), WorkloadKind::kJob, "NotSafeToEvictAnnotation",
       "remove the annotation"},
      {scratch, WorkloadKind::kReplicaSet, "LocalStorageRequested", "safe-to-evict: \"true\""},
      {web, WorkloadKind::kCustom, "NotReplicated", "safe-to-evict: \"true\""},
      {annotated(scratch, "safe-to-evict", "true"), WorkloadKind::kReplicaSet, "", ""},
      {annotated(scratch, "safe-to-evict-local-volumes", "logs,scratch"), WorkloadKind::kReplicaSet, "", ""},
      {in_kube_system(scratch), WorkloadKind::kDaemonSet, "", ""},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.want_reason);
    Rig rig;
    add_roomy_and_subject(rig);
    rig.add_pods(c.pod, {"subject"}, c.kind);
    const explain::NodeVerdict verdict = rig.verdict("subject");
    ASSERT_EQ(verdict.removable, *c.want_reason == 0);
    if (verdict.removable) continue;
    EXPECT_THAT(reasons_of(verdict), ElementsAre(c.want_reason));
    EXPECT_THAT(verdict.fixes, ElementsAre(HasSubstr(c.want_fix)));
  }
}

TEST(ExplainNode, ListsEveryBlockerAndLeavesTheClusterAsItWas) {
  Rig rig;
  add_roomy_and_subject(rig, 1);
  rig.add_pods(in_kube_system(pod_template("dns", "100m", "", add_scratch_volume)), {"subject"});
  rig.add_pods(pod_template("db", "3"), {"subject"});
  const uint64_t stamp = rig.cluster.placement_generation();
  const explain::NodeVerdict verdict = rig.verdict("subject");
  EXPECT_THAT(reasons_of(verdict), ElementsAre("NodeGroupMinSizeReached", "NotUnderutilized", "UnmovableKubeSystemPod",
                                               "LocalStorageRequested"));
  EXPECT_THAT(verdict.blockers[2].detail, HasSubstr("stops blocking when it is 1h old"));
  EXPECT_THAT(verdict.fixes,
              ElementsAre("lower minNodes of pool main to 0", "3100m of 4 cpu is 77%; move default/db-0 and it is 2%",
                          "add a PodDisruptionBudget that selects app=dns", HasSubstr("safe-to-evict")));
  EXPECT_THAT(verdict.fix_yaml, HasSubstr("maxUnavailable: 1\n  selector:\n    matchLabels:\n      app: \"dns\"\n"));
  EXPECT_EQ(rig.cluster.placement_generation(), stamp);
  EXPECT_TRUE(rig.cluster.all<PodDisruptionBudget>().empty());
}

TEST(ExplainNode, HalfIsLowEnough) {
  Rig rig;
  add_roomy_and_subject(rig);
  rig.add_pods(pod_template("db", "2"), {"subject"});
  EXPECT_TRUE(rig.verdict("subject").removable);
  rig.add_pods(pod_template("tiny", "1m"), {"subject"});
  EXPECT_EQ(explain::utilization_detail(rig.verdict("subject").utilization), "2001m of 4 cpu is 50.1%");
}

TEST(ExplainNode, CountsWhatBlockedNodesCost) {
  Rig rig;
  add_roomy_and_subject(rig);
  rig.add_node("main", "empty");
  add_pod(rig.cluster, "bare", pod_template("bare"), "subject");
  const explain::ScaleDownAnswer answer = explain::explain_nodes(rig.cluster, rig.profiles, rig.options);
  EXPECT_EQ(answer.blocked_nodes, 1);
  EXPECT_DOUBLE_EQ(answer.blocked_cost_per_month, 73);
  EXPECT_THAT(reasons_of(answer.nodes[1]), ElementsAre("NotAutoscaled"));
}

TEST(UserReport, DaemonSetsAloneKeepANodeUntilTheyAreIgnored) {
  Rig rig;
  add_roomy_and_subject(rig);
  rig.add_pods(pod_template("agent", "2520m"), {"subject"}, WorkloadKind::kDaemonSet);
  const explain::NodeVerdict verdict = rig.verdict("subject");
  EXPECT_THAT(verdict.blockers.at(0).detail,
              HasSubstr("63%, above the threshold of 50%, from DaemonSet and mirror pods alone"));
  EXPECT_THAT(verdict.fixes, ElementsAre(HasSubstr("--ignore-daemonsets-utilization and it is 0%")));
  rig.options.ignore_daemonsets_utilization = true;
  rig.run_for(11min);
  EXPECT_EQ(rig.node_names(), "roomy");
}

TEST(UserReport, ADaemonSetLeavesNoRoomForAWholeMachinePod) {
  Rig rig;
  rig.add_pool("big", {.allocatable = resources({{"cpu", "16"}, {"memory", "64Gi"}})});
  rig.add_pods(pod_template("logs", "1"), {}, WorkloadKind::kDaemonSet);
  rig.add_waiting(pod_template("solver", "16"), 1);
  rig.run_for(1min);
  EXPECT_THAT(rig.messages("NotTriggerScaleUp"), ElementsAre("pod didn't trigger scale-up: 1 Insufficient cpu"));
  const explain::ScaleUpAnswer answer = rig.explain("solver-0");
  EXPECT_EQ(answer.groups.at(0).detail, "needs 16 cpu; a new node offers 16, of which DaemonSet logs takes 1");
  EXPECT_THAT(answer.fixes, ElementsAre(HasSubstr("machines with 17 of allocatable cpu"), HasSubstr("from 16 to 15")));
}

TEST(UserReport, APodWithoutRequestsWaitsBehindSeventeenOthers) {
  Rig rig;
  rig.add_pool("small", {.machine_type = "t3.medium"_s, .max_nodes = 1});
  rig.add_node("small", "only");
  rig.add_pods(pod_template("old", ""), std::vector<std::string_view>(17, "only"));
  rig.add_waiting(pod_template("new", ""), 1);
  const explain::ScaleUpAnswer answer = rig.explain("new-0");
  EXPECT_THAT(answer.notes, ElementsAre(HasSubstr("a t3.medium has network addresses for 17 pods")));
  EXPECT_THAT(answer.fixes, ElementsAre("raise maxNodes of pool small to 2, and a new node takes the pod"));
}

TEST(UserReport, ZonesWithoutNodesAreNoSpreadDomains) {
  Rig rig;
  for (const char* zone : {"a", "b", "c"}) {
    PoolSpec spec = plain_pool(0, 5);
    spec.zones = {Symbol(zone)};
    rig.add_pool(zone, spec);
  }
  rig.add_waiting(spread_over_zones("1"), 3);
  rig.run_for(5min);
  EXPECT_EQ(rig.cluster.nodes().size(), 1U);
  Diagnostics diagnostics;
  explain::warn_of_empty_spread_domains(rig.cluster, diagnostics);
  ASSERT_EQ(diagnostics.all().size(), 1U);
  EXPECT_THAT(diagnostics.all()[0].message, HasSubstr("zones without nodes are no domains"));
  EXPECT_THAT(diagnostics.all()[0].fix, HasSubstr("minDomains: 3"));
}

TEST(UserReport, NodesAddedOnlyToBeRemovedAreReported) {
  Rig rig;
  rig.add_pool("main", plain_pool(0, 30));
  const WorkloadId web = rig.add_waiting(spread_over_zones("2"), 30);
  rig.run_for(30s);
  for (int i = 0; i < 4; ++i) rig.cluster.remove(rig.cluster.pods_of(web).back());
  rig.run_for(1h);
  Diagnostics diagnostics;
  explain::warn_of_unused_nodes(rig.cluster, diagnostics);
  ASSERT_EQ(diagnostics.all().size(), 1U);
  EXPECT_THAT(diagnostics.all()[0].message, HasSubstr("2 nodes were added only to be removed"));
}

TEST(UserReport, AVolumeNeedsAPoolInItsZone) {
  Rig rig;
  PoolSpec spec = plain_pool(0, 5);
  spec.zones.push_back("c"_s);
  rig.add_pool("main", spec);
  rig.cluster.put(
      PersistentVolume{.meta = {.name = "disk"_s},
                       .node_affinity = NodeSelector{{{.expressions = {{known::kZone, Operator::kIn, {"b"_s}}}}}},
                       .phase = PersistentVolume::Phase::kBound});
  rig.cluster.put(PersistentVolumeClaim{.meta = {.name = "data"_s, .ns = known::kDefault},
                                        .spec = {.volume_name = "disk"_s},
                                        .phase = PersistentVolumeClaim::Phase::kBound});
  rig.add_waiting(
      pod_template("db", "1", "", [](PodSpec& pod) { pod.volumes = {{.name = "data"_s, .source = "data"_s}}; }), 1);
  const explain::ScaleUpAnswer answer = rig.explain("db-0");
  EXPECT_EQ(answer.summary, "no pool can grow to take it");
  EXPECT_THAT(answer.fixes, ElementsAre("add a pool in zone b (like main), and a new node takes the pod"));
  EXPECT_EQ(rig.cluster[rig.cluster.find<NodePool>({}, "main")].groups.size(), 2U);
}

TEST(ExplainScaleUp, SaysWhichPoolWouldGrowAndWhyNotTheOthers) {
  Rig rig;
  PoolSpec reserved = plain_pool(0, 5);
  reserved.taints = {Taint::parse("dedicated=db:NoSchedule").value()};
  rig.add_pool("db", reserved);
  rig.add_pool("main", plain_pool(0, 5));
  rig.add_waiting(pod_template("web", "3"), 2);
  rig.run_for(0s);
  const explain::ScaleUpAnswer answer = rig.explain("web-0");
  EXPECT_EQ(answer.summary, "pool main would grow by 2 nodes in a");
  EXPECT_THAT(answer.groups.at(0).detail, HasSubstr("dedicated=db"));
  EXPECT_TRUE(answer.groups.at(1).chosen);
  EXPECT_THAT(answer.fixes, IsEmpty());
  rig.run_for(10s);
  EXPECT_THAT(rig.explain("web-0").summary, HasSubstr("already on its way"));
}

TEST(ExplainScaleUp, FindsTheCheapestMachineThatIsLargeEnough) {
  Rig rig;
  rig.add_pool("main", {.machine_type = "n1-standard-2"_s});
  rig.add_waiting(pod_template("cache", "1", "8Gi"), 1);
  EXPECT_EQ(rig.explain("cache-0").fixes.at(0), "give pool main n1-highmem-2 machines, and a new node takes the pod");
}

}  // namespace
}  // namespace stowage::test
