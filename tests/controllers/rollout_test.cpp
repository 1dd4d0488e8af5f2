#include "base/format.h"
#include "base/random.h"
#include "controllers/rig.h"

namespace stowage::test {
namespace {

using testing::ElementsAre;
using enum WorkloadKind;

// As a dump has it: its pods differ from the template, and name a revision that cannot be worked out from it.
WorkloadId add_dumped(Rig& rig, WorkloadKind kind, OwnerState set_presence = OwnerState::kPresent) {
  const WorkloadId id = rig.edit(rig.add(kind, "web", 3), [](Workload& row) { row.loaded_pod = row.pod; });
  PodTemplate pod = rig.cluster[id].pod.with_spec([](PodSpec& spec) { spec.priority = 0; });
  pod.labels.set(kind == kDeployment ? "pod-template-hash"_s : "controller-revision-hash"_s, "abc"_s);
  WorkloadId owner = id;
  if (kind == kDeployment) {
    Workload set = workload(kReplicaSet, pod, 3);
    set.owner = id;
    set.owner_state = set_presence;
    owner = rig.cluster.put(set);
  }
  for (int i = 0; i < 3; ++i) add_pod(rig.cluster, fmt::format("web-{}", i), pod, fmt::format("n{}", i), owner);
  return id;
}

TEST(Rollout, ADumpStartsNoneAndAnEditOverItDoes) {
  const std::pair<WorkloadKind, OwnerState> cases[] = {{kDeployment, OwnerState::kPresent},
                                                       {kDeployment, OwnerState::kAssumed},
                                                       {kStatefulSet, OwnerState::kPresent},
                                                       {kDaemonSet, OwnerState::kPresent}};
  for (const auto& [kind, owner_state] : cases) {
    SCOPED_TRACE(name_of(kind));
    Rig plain;
    const WorkloadId id = add_dumped(plain, kind, owner_state);
    EXPECT_EQ(plain.run_until_idle(), 0s);
    EXPECT_TRUE(plain.cluster.events().all().empty());
    EXPECT_EQ(plain.cluster[id].status.updated, 3);

    Rig edited;
    edited.set_image(add_dumped(edited, kind, owner_state), "v2");
    edited.run_until_idle();
    EXPECT_THAT(edited.census("web"), testing::AnyOf("3 v2 ready", "0:v2 ready, 1:v2 ready, 2:v2 ready"));
  }
}

TEST(Rollout, UndoGoesBackAndRestartReplacesEveryPod) {
  for (const WorkloadKind kind : {kDeployment, kStatefulSet, kDaemonSet}) {
    SCOPED_TRACE(name_of(kind));
    Rig rig;
    const WorkloadId id = rig.add(kind, "web", 3);
    rig.run_until_idle();
    const std::string first = rig.census("web");
    EXPECT_EQ(rig.plane().rollout_undo(id), ActionResult::kRefused);
    rig.set_image(id, "v2");
    rig.run_until_idle();
    EXPECT_EQ(rig.plane().rollout_undo(id), ActionResult::kDone);
    rig.run_until_idle();
    EXPECT_EQ(rig.census("web"), first);

    const Instant restarted = rig.cluster.now();
    EXPECT_EQ(rig.plane().rollout_restart(id), ActionResult::kDone);
    rig.run_until_idle();
    for (const PodId pod : rig.pods("web")) EXPECT_GE(rig.cluster[pod].created, restarted);
  }
}

TEST(Deployment, NumbersRevisionsAndTrimsItsHistory) {
  Rig rig;
  const WorkloadId web = rig.edit(rig.add(kDeployment, "web"), [](Workload& row) { row.update.history_limit = 1; });
  for (const char* image : {"v1", "v2", "v3", "v2"}) {
    rig.set_image(web, image);
    rig.run_until_idle();
  }
  EXPECT_EQ(rig.cluster[web].meta.annotations.get("deployment.kubernetes.io/revision"_s), "4");
  EXPECT_EQ(rig.cluster.workloads_of(web).size(), 2U);
  EXPECT_EQ(rig.condition(web, "Progressing"), "NewReplicaSetAvailable");
}

TEST(Deployment, WhilePausedScalesButDoesNotRoll) {
  Rig rig;
  const WorkloadId web = rig.add(kDeployment, "web");
  rig.run_until_idle();
  rig.edit(web, [](Workload& row) { row.update.paused = true; });
  rig.set_image(web, "v2");
  rig.plane().scale(web, 2);
  rig.run(1h);
  EXPECT_EQ(rig.census("web"), "2 v1 ready");
  rig.edit(web, [](Workload& row) { row.update.paused = false; });
  rig.run_until_idle();
  EXPECT_EQ(rig.census("web"), "2 v2 ready");
}

TEST(Deployment, MissesItsProgressDeadlineWithoutKeepingTheClockRunning) {
  Rig rig(0);
  const WorkloadId web = rig.add(kDeployment, "web");
  EXPECT_EQ(rig.run_until_idle(), 0s);
  rig.run(599s);
  EXPECT_EQ(rig.condition(web, "Progressing"), "ReplicaSetUpdated");
  rig.run(1s);
  EXPECT_EQ(rig.condition(web, "Progressing"), "ProgressDeadlineExceeded");
  EXPECT_EQ(rig.condition(web, "Available"), "MinimumReplicasUnavailable");
}

TEST(StatefulSet, UnderOnDeleteUpdatesOnlyWhatIsDeleted) {
  Rig rig;
  const WorkloadId db = rig.edit(rig.add(kStatefulSet, "db", 2), [](Workload& set) {
    set.update.type = UpdateStrategy::Type::kOnDelete;
    set.stateful.first_ordinal = 5;
  });
  rig.run_until_idle();
  rig.set_image(db, "v2");
  rig.plane().delete_pod(rig.pod("db-5"));
  rig.run_until_idle();
  EXPECT_EQ(rig.census("db"), "5:v2 ready, 6:v1 ready");
}

TEST(StatefulSet, MadeAnewWaitsForTheNamesOfItsForerunner) {
  Rig rig;
  const WorkloadId db = rig.add(kStatefulSet, "db");
  rig.run_until_idle();
  rig.plane().delete_workload(db);
  rig.add(kStatefulSet, "db");
  EXPECT_THAT(rig.trace("db", 5s), ElementsAre("0s 0:v1 going", "1s 0:v1 starting", "3s 0:v1 ready"));
}

TEST(DaemonSet, FollowsLabelsAndTaints) {
  Rig rig;
  const auto set_role = [&](std::string_view name, Symbol role) {
    rig.cluster.update(rig.node(name), [&](Node& row) { row.meta.labels.set("role"_s, role); });
  };
  for (const char* name : {"n0", "n1"}) set_role(name, "edge"_s);
  const WorkloadId agent = rig.add(kDaemonSet, "agent", 1, [](PodSpec& spec) {
    spec.node_selector = {{"role", "edge"}};
  });
  rig.run_until_idle();
  EXPECT_THAT(rig.hosts("agent"), ElementsAre("n0", "n1"));

  set_role("n0", "core"_s);
  set_role("n2", "edge"_s);
  rig.cluster.update(rig.node("n1"), [](Node& row) { row.taints = {{.key = "busy"_s}}; });
  rig.run_until_idle();
  EXPECT_THAT(rig.hosts("agent"), ElementsAre("n1", "n2"));
  EXPECT_EQ(rig.cluster[agent].status.desired, 1);
  EXPECT_EQ(rig.cluster[agent].status.misscheduled, 1);
}

TEST(DaemonSet, AnAssumedOneKeepsToThePoolsWhereItRuns) {
  Rig rig(0);
  const auto add_node = [&](std::string_view name) {
    rig.cluster.put(node(name, "2", "4Gi", {{"stowage.dev/pool", name.substr(0, 3)}}));
  };
  for (const char* name : {"gpu-1", "cpu-1"}) add_node(name);
  const WorkloadId driver =
      rig.edit(rig.add(kDaemonSet, "driver"), [](Workload& w) { w.owner_state = OwnerState::kAssumed; });
  add_pod(rig.cluster, "driver-a", pod_template("driver"), "gpu-1", driver);
  rig.run();
  for (const char* name : {"gpu-2", "cpu-2"}) add_node(name);
  rig.run();
  EXPECT_THAT(rig.hosts("driver"), ElementsAre("gpu-1", "gpu-2"));
}

TEST(Job, BacksOffAndFailsAtItsLimit) {
  Rig rig;
  const WorkloadId job = rig.add(kJob, "pi", 1, [](PodSpec& spec) { spec.active_deadline = 5s; });
  rig.edit(job, [](Workload& row) { row.job.backoff_limit = 2; });
  EXPECT_EQ(rig.run_until_idle(), 5s + 10s + 5s + 20s + 5s);
  EXPECT_EQ(rig.census("pi"), "3 v1 failed");
  EXPECT_EQ(rig.condition(job, "Failed"), "BackoffLimitExceeded");
}

TEST(Job, EndsAtItsDeadlineAndGoesAfterItsTimeToLive) {
  Rig rig;
  const WorkloadId job = rig.edit(rig.add(kJob, "pi"), [](Workload& row) {
    row.job.active_deadline = 30s;
    row.job.ttl_after_finished = 1h;
  });
  EXPECT_EQ(rig.run_until_idle(), 31s);
  EXPECT_EQ(rig.condition(job, "Failed"), "DeadlineExceeded");
  rig.run(1h);
  EXPECT_EQ(rig.cluster.get(job), nullptr);
}

TEST(Job, GoesOnFromItsLoadedStatus) {
  Rig rig;
  const WorkloadId job = rig.edit(rig.add(kJob, "pi", 7), [](Workload& row) {
    row.job = {.parallelism = 9, .completions = 7, .indexed = true};
    row.status.completed_indexes = "0-2,4,5";
  });
  rig.run_until_idle();
  EXPECT_EQ(rig.census("pi"), "3:v1 done, 6:v1 done");
  EXPECT_EQ(rig.cluster[job].status.completed_indexes, "0-6");
  EXPECT_EQ(rig.cluster[rig.pods("pi")[0]].cls->labels.get("job-name"_s), "pi");
}

void disturb(Rig& rig, const std::vector<WorkloadId>& workloads, Random& random) {
  const WorkloadId workload = random.pick(workloads);
  const NodeId host = random.pick(rig.cluster.nodes().ids());
  const std::vector<PodId> pods = rig.cluster.pods().ids();
  controllers::ControllerManager& plane = rig.plane();
  switch (random.below(9)) {
    case 0:
      plane.scale(workload, random.between(0, 9));
      break;
    case 1:
      rig.set_image(workload, fmt::format("v{}", random.between(1, 3)));
      break;
    case 2:
      plane.rollout_undo(workload);
      break;
    case 3:
      plane.evict(pods.empty() ? PodId{} : random.pick(pods));
      break;
    case 4:
      plane.drain(host);
      break;
    case 5:
      plane.stop_node(host);
      break;
    case 6:
      plane.start_node(host);
      break;
    case 7:
      plane.uncordon(host);
      break;
    default:
      plane.delete_machine(host);
      rig.cluster.put(node(fmt::format("new-{}", random.next())));
  }
}

TEST(Controllers, ConvergeOnceRandomDisturbancesStop) {
  for (uint64_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Random random(seed, "disturbances");
    Rig rig(4);
    const std::vector workloads{rig.add(kDeployment, "web", 5), rig.add(kStatefulSet, "db", 3),
                                rig.add(kDaemonSet, "agent")};
    for (const WorkloadId id : workloads) {
      rig.edit(id, [&](Workload& row) {
        row.min_ready = 4s * random.between(0, 1);
        row.update = {.max_unavailable = {random.between(0, 2)}, .max_surge = {random.between(0, 1)}};
      });
    }
    rig.cluster.put(PodDisruptionBudget{.meta = {.name = "web"_s, .ns = "default"_s},
                                        .selector = selector("app=web"),
                                        .max_unavailable = IntOrPercent{1}});
    for (int step = 0; step < 40; ++step) {
      disturb(rig, workloads, random);
      rig.run(1s * random.pick(std::array{0, 1, 3, 60, 400}));
    }
    for (const NodeId host : rig.cluster.nodes().ids()) rig.plane().start_node(host), rig.plane().uncordon(host);
    EXPECT_LT(rig.run_until_idle(), 5min);
    for (const WorkloadId id : workloads) {
      const Workload& row = rig.cluster[id];
      const int wanted = row.kind == kDaemonSet ? 4 : row.replicas;
      EXPECT_EQ(std::tuple(row.status.available, row.status.updated), std::tuple(wanted, wanted)) << row.kind_name();
      EXPECT_EQ(std::ssize(rig.pods(row.meta.name.view())), wanted) << row.kind_name();
    }
  }
}

}  // namespace
}  // namespace stowage::test
