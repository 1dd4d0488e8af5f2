#include "controllers/rig.h"

namespace stowage::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::MatchesRegex;
using enum WorkloadKind;

TEST(ReplicaSet, MakesReplacesAndGivesUpPods) {
  for (const WorkloadKind kind : {kReplicaSet, kReplicationController}) {
    Rig rig;
    const WorkloadId web = rig.add(kind, "web", 3);
    EXPECT_EQ(rig.run_until_idle(), 2s);
    EXPECT_THAT(rig.cluster[rig.pods("web")[0]].name, MatchesRegex("web-[a-z0-9]{5}"));
    rig.plane().delete_pod(rig.pods("web")[0]);
    EXPECT_THAT(rig.trace("web", 5s), ElementsAre("0s 1 v1 going, 2 v1 ready, 1 v1 starting",
                                                  "1s 2 v1 ready, 1 v1 starting", "2s 3 v1 ready"));
    rig.plane().scale(web, 1);
    rig.run_until_idle();
    EXPECT_EQ(rig.census("web"), "1 v1 ready");
    EXPECT_EQ(rig.cluster[web].status.available, 1);
  }
}

TEST(ReplicaSet, CountsAPodAsAvailableAfterMinReadySeconds) {
  Rig rig;
  const WorkloadId web = rig.edit(rig.add(kReplicaSet, "web", 2), [](Workload& set) { set.min_ready = 30s; });
  rig.run(31s);
  EXPECT_EQ(rig.cluster[web].status.available, 0);
  EXPECT_EQ(rig.run_until_idle(), 1s);
  EXPECT_EQ(rig.cluster[web].status.available, 2);
}

TEST(ReplicaSet, ChoosesWhichPodToDelete) {
  using PodEdit = void (*)(Pod&);
  struct Case {
    const char* name;
    PodEdit victim;
    PodEdit other;  // has the next weaker reason to go
  };
  const Case cases[] = {
      {"unassigned before pending", [](Pod& p) { p = {.name = p.name, .cls = p.cls, .owner = p.owner}; },
       [](Pod& p) { p.phase = PodPhase::kPending, p.ready_since = kNever, p.started = kStart; }},
      {"pending before unready",
       [](Pod& p) { p.phase = PodPhase::kPending, p.ready_since = kNever, p.started = kStart; },
       [](Pod& p) { p.ready_since = kNever; }},
      {"unready before cheap", [](Pod& p) { p.ready_since = kNever; }, [](Pod& p) { p.deletion_cost = -5; }},
      {"cheap before crowded", [](Pod& p) { p.deletion_cost = -1; }, [](Pod& p) { p.node_name = "n2"_s; }},
      {"crowded before newly ready", [](Pod& p) { p.node_name = "n2"_s; }, [](Pod& p) { p.ready_since = kStart - 1s; }},
      {"newly ready before restarted", [](Pod& p) { p.ready_since = kStart - 1s; }, [](Pod& p) { p.restarts = 9; }},
      {"restarted before young", [](Pod& p) { p.restarts = 1; }, [](Pod& p) { p.created = kStart - 1s; }},
      {"young before old", [](Pod& p) { p.created = kStart - 1min; }, [](Pod&) {}},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    Rig rig;
    const WorkloadId parent =
        rig.cluster.put(Workload{.meta = {.name = "parent"_s}, .owner_state = OwnerState::kMissing});
    const WorkloadId web = rig.edit(rig.add(kReplicaSet, "web", 2), [&](Workload& set) { set.owner = parent; });
    rig.cluster.set_now(kStart - 1h);
    const PodId other = add_pod(rig.cluster, "a", rig.cluster[web].pod, "n0", web);
    const PodId victim = add_pod(rig.cluster, "b", rig.cluster[web].pod, "n1", web);
    rig.cluster.update(add_pod(rig.cluster, "dear", rig.cluster[web].pod, "n2", web),
                       [](Pod& p) { p.deletion_cost = 9; });
    rig.cluster.update(victim, c.victim);
    rig.cluster.update(other, c.other);
    rig.cluster.set_now(kStart);
    rig.run_until_idle();
    EXPECT_FALSE(rig.pod("b"));
    EXPECT_TRUE(rig.pod("a"));
  }
}

TEST(ReplicaSet, AdoptsOrphansAndReleasesRelabelledPods) {
  Rig rig;
  const PodId orphan = add_pod(rig.cluster, "orphan", pod_template("web"), "n0");
  const WorkloadId web = rig.add(kReplicaSet, "web", 2);
  rig.run();
  EXPECT_EQ(rig.cluster[orphan].owner, web);
  EXPECT_EQ(rig.pods("web").size(), 2U);

  const PodClass* debugging = rig.cluster.intern(pod_template("debug"));
  rig.cluster.update(orphan, [&](Pod& pod) { pod.cls = debugging; });
  rig.run();
  EXPECT_FALSE(rig.cluster[orphan].owner);
  EXPECT_EQ(rig.pods("web").size(), 2U);
}

TEST(ReplicaSet, WaitsIdleForAMissingPriorityClass) {
  Rig rig;
  const WorkloadId web = rig.add(kReplicaSet, "web", 2, [](PodSpec& spec) { spec.priority_class = "gold"_s; });
  EXPECT_EQ(rig.run_until_idle(), 0s);
  EXPECT_EQ(rig.condition(web, "ReplicaFailure"), "FailedCreate");
  ASSERT_EQ(rig.plane().blocked_work().size(), 1U);
  EXPECT_THAT(rig.plane().blocked_work()[0].message, HasSubstr("no PriorityClass with name gold was found"));

  rig.cluster.put(PriorityClass{.meta = {.name = "gold"_s}, .value = 7});
  rig.run();
  EXPECT_EQ(rig.cluster[rig.pods("web").at(1)].cls->priority, 7);
  EXPECT_EQ(rig.condition(web, "ReplicaFailure"), "");
  EXPECT_TRUE(rig.plane().blocked_work().empty());
}

TEST(Workloads, BackOffFromANodeThatRejectsTheirPods) {
  for (const WorkloadKind kind : {kReplicaSet, kDeployment, kStatefulSet, kDaemonSet}) {
    SCOPED_TRACE(name_of(kind));
    Rig rig(1);
    const PodId hog = add_pod(rig.cluster, "hog", pod_template("hog", "8"), "n0");
    rig.add(kind, "web", 1, [](PodSpec& spec) { spec.node_name = "n0"_s; });
    EXPECT_EQ(rig.run_until_idle(), 0s);
    EXPECT_EQ(rig.plane().blocked_work().at(0).reason, "PodRejected");
    rig.run(2h);
    EXPECT_THAT(rig.census("web"), MatchesRegex("(1 |0:)v1 failed"));
    rig.plane().delete_pod(hog);
    rig.run(16min);
    EXPECT_THAT(rig.census("web"), MatchesRegex("(1 |0:)v1 ready"));
  }
}

TEST(AbsentOwners, ReplaceDeletedPodsOnlyWhenAssumed) {
  struct Case {
    WorkloadKind kind;
    OwnerState owner_state;
    size_t want;
  };
  const Case cases[] = {{kReplicaSet, OwnerState::kAssumed, 2},
                        {kStatefulSet, OwnerState::kAssumed, 2},
                        {kJob, OwnerState::kAssumed, 2},
                        {kCustom, OwnerState::kAssumed, 2},
                        {kReplicaSet, OwnerState::kMissing, 1}};
  for (const Case& c : cases) {
    SCOPED_TRACE(name_of(c.kind));
    Rig rig;
    const WorkloadId owner =
        rig.edit(rig.add(c.kind, "web", 1), [&](Workload& row) { row.owner_state = c.owner_state; });
    const PodId first = add_pod(rig.cluster, "web-0", pod_template("web"), "n0", owner);
    add_pod(rig.cluster, "web-1", pod_template("web"), "n1", owner);
    rig.run(1h);
    ASSERT_EQ(rig.plane().evict(first), ActionResult::kDone);
    rig.run_until_idle();
    EXPECT_EQ(rig.hosts("web").size(), c.want);
    EXPECT_EQ(static_cast<bool>(rig.pod("web-0")), c.kind == kStatefulSet);
  }
}

TEST(GarbageCollection, FollowsOwnersAndNamespaces) {
  Rig rig;
  const WorkloadId web = rig.add(kDeployment, "web", 2);
  rig.add(kStatefulSet, "db", 1);
  add_pod(rig.cluster, "elsewhere", pod_template("far"), "not-in-the-dump");
  rig.run(1h);
  rig.plane().delete_workload(web);
  EXPECT_EQ(rig.run_until_idle(), 1s);
  EXPECT_EQ(rig.cluster.all<Workload>().size(), 1U);
  EXPECT_EQ(rig.cluster.pods().size(), 2U);

  rig.plane().delete_namespace("default"_s);
  rig.run_until_idle();
  EXPECT_TRUE(rig.cluster.all<Workload>().empty());
  EXPECT_TRUE(rig.cluster.pods().empty());
}

}  // namespace
}  // namespace stowage::test
