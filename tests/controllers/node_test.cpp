#include "base/format.h"
#include "controllers/rig.h"
#include "model/well_known.h"

namespace stowage::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using enum WorkloadKind;

PodId add_named_to(Rig& rig, std::string_view node_name, const PodTemplate& pod) {
  return rig.cluster.add({.name = "pinned", .cls = rig.cluster.intern(pod), .node_name = Symbol(node_name)});
}

Lines taints_of(const Rig& rig, std::string_view name) {
  Lines taints;
  for (const Taint& taint : rig.cluster[rig.node(name)].taints) taints.push_back(taint.str());
  return taints;
}

void add_taint(Rig& rig, std::string_view name, std::string_view taint) {
  rig.cluster.update(rig.node(name), [&](Node& row) { row.taints.push_back(Taint::parse(taint).value()); });
}

TEST(Kubelet, FollowsTheTimesInAnnotations) {
  Rig rig;
  const WorkloadId job = rig.add(kJob, "pi");
  rig.annotate(job, "stowage.dev/start-time", "5s");
  rig.annotate(job, "stowage.dev/run-time", "20s");
  EXPECT_THAT(rig.trace("pi", 1min), ElementsAre("0s 1 v1 starting", "5s 1 v1 ready", "25s 1 v1 done"));
}

TEST(Kubelet, StopsAPodWithinItsGracePeriod) {
  struct Case {
    const char* stop_time;
    std::optional<Duration> grace;
    Duration want;
  };
  for (const Case& c : {Case{"", {}, 1s}, {"10s", {}, 10s}, {"1h", {}, 30s}, {"1h", 5s, 5s}, {"1h", 0s, 0s}}) {
    Rig rig;
    PodTemplate pod = pod_template("web");
    pod.annotations = {{"stowage.dev/stop-time", c.stop_time}};
    rig.plane().delete_pod(add_pod(rig.cluster, "web", pod, "n0"), c.grace);
    EXPECT_EQ(rig.run_until_idle(), c.want) << c.stop_time;
    EXPECT_FALSE(rig.pod("web"));
  }
}

TEST(Kubelet, FailsAPodAtItsActiveDeadline) {
  Rig rig;
  const PodId pod = add_named_to(rig, "n0", pod_template("web", "1", "", [](PodSpec& s) { s.active_deadline = 90s; }));
  EXPECT_EQ(rig.run_until_idle(), 90s);
  EXPECT_EQ(rig.cluster[pod].status_reason->reason, "DeadlineExceeded");
}

TEST(Kubelet, KeepsTheClockRunningForNoPodThatHasGoneOrWouldBeReplaced) {
  Rig rig;
  const WorkloadId job = rig.add(kJob, "long");
  rig.annotate(job, "stowage.dev/run-time", "10h");
  rig.annotate(rig.add(kDeployment, "restless"), "stowage.dev/run-time", "0s");
  rig.run(1min);
  rig.plane().delete_workload(job);
  EXPECT_LE(rig.run_until_idle(), 2s);
}

TEST(Kubelet, RefusesANamedPodThatDoesNotFitOrMatch) {
  const SpecEdit port_80 = [](PodSpec& spec) { spec.containers[0].ports = {{80, 80, "TCP"_s}}; };
  struct Case {
    PodTemplate pod;
    const char* reason;
    const char* message;
  };
  const Case cases[] = {
      {pod_template("a", "8"), "OutOfcpu",
       "Node didn't have enough resource: cpu, requested: 8000, used: 100, capacity: 8000"},
      {pod_template("a", "1", "5Gi"), "OutOfmemory", "Node didn't have enough resource: memory"},
      {pod_template("a", "1", "",
                    [](PodSpec& spec) {
                      spec.node_selector = {{"disk", "ssd"}};
                    }),
       "NodeAffinity", "Predicate NodeAffinity failed"},
      {pod_template("a", "1", "", port_80), "NodePorts", "Predicate NodePorts failed"},
  };
  for (const Case& c : cases) {
    Rig rig;
    add_pod(rig.cluster, "resident", pod_template("resident", "100m", "", port_80), "n0");
    const Pod& pod = rig.cluster[add_named_to(rig, "n0", c.pod)];
    rig.run();
    ASSERT_EQ(pod.phase, PodPhase::kFailed) << c.reason;
    EXPECT_EQ(pod.status_reason->reason, c.reason);
    EXPECT_THAT(pod.status_reason->message, testing::StartsWith(fmt::format("Pod was rejected: {}", c.message)));
  }
}

TEST(Kubelet, LeavesLoadedRunningPodsAlone) {
  Rig rig;
  add_pod(rig.cluster, "huge", pod_template("huge", "100"), "n0");
  EXPECT_EQ(rig.run_until_idle(), 0s);
  EXPECT_EQ(rig.census("huge"), "1 nginx:1.27 ready");
}

TEST(Cordon, TaintsTheNodeAndLetsANamedPodRun) {
  Rig rig;
  rig.plane().cordon(rig.node("n0"));
  const PodId pod = add_named_to(rig, "n0", pod_template("web"));
  rig.run_until_idle();
  EXPECT_TRUE(rig.cluster[pod].is_ready());
  EXPECT_THAT(taints_of(rig, "n0"), ElementsAre("node.kubernetes.io/unschedulable:NoSchedule"));
  EXPECT_THAT(rig.messages("NodeNotSchedulable"), ElementsAre("Node n0 status is now: NodeNotSchedulable"));
  rig.plane().uncordon(rig.node("n0"));
  rig.run();
  EXPECT_THAT(taints_of(rig, "n0"), ElementsAre());
}

TEST(StoppedNode, LosesItsPodsWhichStayTerminatingUntilItReturns) {
  Rig rig(2);
  rig.add(kDeployment, "web", 2);
  rig.add(kDaemonSet, "agent");
  rig.run(1min);
  rig.plane().stop_node(rig.node("n0"));
  EXPECT_THAT(rig.trace("web", 10min),
              ElementsAre("0s 2 v1 ready", "50s 1 v1 ready, 1 v1 unready",
                          "5m50s 1 v1 going, 1 v1 ready, 1 v1 starting", "5m52s 1 v1 going, 2 v1 ready"));
  EXPECT_EQ(rig.cluster[rig.node("n0")].readiness, Readiness::kUnknown);
  EXPECT_THAT(taints_of(rig, "n0"),
              ElementsAre("node.kubernetes.io/unreachable:NoSchedule", "node.kubernetes.io/unreachable:NoExecute"));
  EXPECT_EQ(rig.run_until_idle(), 0s);

  rig.plane().start_node(rig.node("n0"));
  rig.run_until_idle();
  EXPECT_EQ(rig.census("web"), "2 v1 ready");
  EXPECT_EQ(rig.census("agent"), "2 v1 ready");
  EXPECT_THAT(taints_of(rig, "n0"), ElementsAre());
}

TEST(StoppedNode, GoesUnnoticedWithinTheGracePeriod) {
  Rig rig;
  rig.plane().stop_node(rig.node("n0"));
  const PodId pod = add_named_to(rig, "n0", pod_template("web"));
  rig.run(49s);
  EXPECT_EQ(rig.cluster[pod].phase, PodPhase::kPending);
  rig.plane().start_node(rig.node("n0"));
  EXPECT_EQ(rig.run_until_idle(), 2s);
  EXPECT_THAT(rig.messages("NodeNotReady"), ElementsAre());
}

TEST(StoppedNode, EvictionsArePacedAndStopInAWideOutage) {
  struct Case {
    int nodes;
    int stopped;
    Duration last_taint;
    size_t spared;
  };
  for (const Case& c : {Case{10, 3, 70s, 0}, {4, 3, 50s, 3}, {2, 2, 50s, 2}, {3, 2, 60s, 0}}) {
    SCOPED_TRACE(fmt::format("{} of {}", c.stopped, c.nodes));
    Rig rig(c.nodes);
    for (int i = 0; i < c.stopped; ++i) rig.plane().stop_node(rig.node(fmt::format("n{}", i)));
    EXPECT_EQ(rig.run_until_idle(), c.last_taint);
    EXPECT_EQ(rig.plane().blocked_work().size(), c.spared);
  }
}

TEST(StoppedNode, OneThatIsLoadedAsNotReadyStaysSo) {
  Rig rig;
  rig.cluster.update(rig.node("n0"), [](Node& row) { row.readiness = Readiness::kNotReady; });
  rig.run(1h);
  EXPECT_EQ(rig.cluster[rig.node("n0")].readiness, Readiness::kNotReady);
  EXPECT_TRUE(rig.cluster[rig.node("n0")].has_taint(known::kTaintNotReady));
}

TEST(TaintEviction, HonoursTolerationSeconds) {
  const auto tolerating = [](std::optional<int64_t> seconds) {
    return pod_template("web", "1", "", [=](PodSpec& spec) {
      spec.tolerations = {{.key = "old"_s, .match = Toleration::Match::kExists, .seconds = seconds}};
    });
  };
  Rig rig;
  add_pod(rig.cluster, "intolerant", pod_template("web"), "n0");
  add_pod(rig.cluster, "patient", tolerating(60), "n0");
  add_pod(rig.cluster, "tolerant", tolerating({}), "n0");
  rig.run(1h);
  add_taint(rig, "n0", "old:NoExecute");
  EXPECT_EQ(rig.run_until_idle(), 61s);
  EXPECT_THAT(rig.messages("TaintManagerEviction"),
              ElementsAre("Marking for deletion Pod default/intolerant", "Marking for deletion Pod default/patient"));
}

TEST(TaintEviction, APodThatKeepsComingBackDoesNotKeepTheClockRunning) {
  for (const int64_t seconds : {0, 60}) {
    Rig rig(1);
    add_taint(rig, "n0", "old:NoExecute");
    rig.add(kDeployment, "web", 1, [&](PodSpec& spec) {
      spec.tolerations = {{.key = "old"_s, .match = Toleration::Match::kExists, .seconds = seconds}};
    });
    EXPECT_LT(rig.run_until_idle(), 1min) << seconds;
  }
}

TEST(DeletedMachine, TakesItsNodeAndPodsAndLeavesEvents) {
  Rig rig(2);
  rig.add(kDeployment, "web", 2);
  rig.add(kDaemonSet, "agent");
  rig.run(1min);
  const size_t before = rig.cluster.events().all().size();
  rig.plane().delete_machine(rig.node("n0"));
  Lines reasons;
  for (size_t i = before; i < rig.cluster.events().all().size(); ++i) {
    reasons.push_back(rig.cluster.events().all()[i].reason.str());
  }
  EXPECT_THAT(reasons, ElementsAre("NodeNotReady", "DeletingNode", "RemovingNode"));
  rig.run_until_idle();
  EXPECT_THAT(rig.hosts("web"), ElementsAre("n1", "n1"));
  EXPECT_THAT(rig.hosts("agent"), ElementsAre("n1"));
}

TEST(Drain, MovesOnePodAtATimeThroughABudget) {
  Rig rig(1);
  rig.add(kDeployment, "web", 3);
  rig.add(kDaemonSet, "agent");
  rig.cluster.put(PodDisruptionBudget{.meta = {.name = "web"_s, .ns = "default"_s},
                                      .selector = selector("app=web"),
                                      .max_unavailable = IntOrPercent{1}});
  rig.run(1min);
  rig.plane().drain(rig.node("n0"));
  EXPECT_EQ(rig.run_until_idle(), 1s) << "there is nowhere to go";
  EXPECT_THAT(rig.plane().blocked_work().at(0).message,
              HasSubstr("budget web needs 2 healthy pods and has 2 currently"));

  rig.cluster.put(node("n1"));
  EXPECT_EQ(rig.run_until_idle(), 11s) << "evictions 5 and 10 seconds after the drain began";
  EXPECT_THAT(rig.hosts("web"), ElementsAre("n1", "n1", "n1"));
  EXPECT_THAT(rig.hosts("agent"), ElementsAre("n0", "n1"));
  EXPECT_TRUE(rig.plane().blocked_work().empty());
}

}  // namespace
}  // namespace stowage::test
