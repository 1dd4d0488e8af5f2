#include "controllers/dry_run.h"
#include "controllers/rig.h"

namespace stowage::test {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using enum WorkloadKind;
using BudgetStatus = PodDisruptionBudget::Status;

PodDisruptionBudget web_budget(std::optional<IntOrPercent> min_available,
                               std::optional<IntOrPercent> max_unavailable = {}) {
  return {.meta = {.name = "web"_s, .ns = "default"_s},
          .selector = selector("app=web"),
          .min_available = min_available,
          .max_unavailable = max_unavailable};
}

Id<ResourceQuota> add_quota(Rig& rig, const ResourceList& hard, const std::vector<Requirement>& scopes = {}) {
  return rig.cluster.put(ResourceQuota{.meta = {.name = "q"_s, .ns = "default"_s}, .hard = hard, .scopes = scopes});
}

// As kube-controller-manager 1.34.3 reported them.
TEST(Budget, HasTheStatusThatKubernetesGivesIt) {
  struct Case {
    const char* name;
    WorkloadKind kind;
    int replicas;
    PodDisruptionBudget budget;
    BudgetStatus want;
  };
  const Case cases[] = {
      {"a share rounds up", kDeployment, 10, web_budget(IntOrPercent{75, true}), {2, 10, 8, 10}},
      {"so does an unavailable share", kDeployment, 3, web_budget({}, IntOrPercent{34, true}), {2, 3, 1, 3}},
      {"a number needs no owner's scale", kDaemonSet, 1, web_budget(IntOrPercent{1}), {3, 4, 1, 4}},
      {"a DaemonSet has no scale", kDaemonSet, 1, web_budget({}, IntOrPercent{1}), {}},
      {"without a limit nothing may go", kDeployment, 3, web_budget({}), {0, 3, 0, 0}},
  };
  for (const Case& c : cases) {
    Rig rig(4);
    rig.add(c.kind, "web", c.replicas);
    const PdbId id = rig.cluster.put(c.budget);
    rig.run_until_idle();
    EXPECT_EQ(rig.cluster[id].status, c.want) << c.name;
  }
}

TEST(Budget, IsTrustedUntilItsPodsChangeAndFilledInWhenAbsent) {
  Rig rig;
  const WorkloadId web = rig.add(kReplicaSet, "web", 1);
  add_pod(rig.cluster, "web-a", pod_template("web"), "n0", web);
  const PdbId id = rig.cluster.put(web_budget(IntOrPercent{1}));
  controllers::fill_budget_statuses(rig.cluster);
  EXPECT_EQ(rig.cluster[id].status, (BudgetStatus{0, 1, 1, 1}));
  rig.cluster.update(id, [](PodDisruptionBudget& budget) { budget.status = BudgetStatus{7, 8, 1, 8}; });
  rig.run(1h);
  EXPECT_EQ(rig.cluster[id].disruptions_allowed(), 7);
  rig.plane().scale(web, 2);
  rig.run_until_idle();
  EXPECT_EQ(rig.cluster[id].disruptions_allowed(), 1);
}

TEST(Eviction, FollowsTheEvictionApi) {
  struct Case {
    const char* name;
    PodPhase phase;
    bool ready;
    int min_available;  // one other pod is ready
    bool always_allow;
    ActionResult want;
  };
  const Case cases[] = {
      {"within the budget", PodPhase::kRunning, true, 1, false, ActionResult::kDone},
      {"beyond the budget", PodPhase::kRunning, true, 2, false, ActionResult::kRefused},
      {"pending", PodPhase::kPending, false, 2, false, ActionResult::kDone},
      {"unready, and the budget is met", PodPhase::kRunning, false, 1, false, ActionResult::kDone},
      {"unready, and it is not", PodPhase::kRunning, false, 2, false, ActionResult::kRefused},
      {"unready, under AlwaysAllow", PodPhase::kRunning, false, 2, true, ActionResult::kDone},
  };
  for (const Case& c : cases) {
    Rig rig;
    add_pod(rig.cluster, "other", pod_template("web"), "n0");
    const PodId pod = add_pod(rig.cluster, "pod", pod_template("web"), "n0");
    rig.cluster.update(pod, [&](Pod& row) { row.phase = c.phase, row.ready_since = c.ready ? kStart : kNever; });
    PodDisruptionBudget budget = web_budget(IntOrPercent{c.min_available});
    budget.always_allow_unhealthy = c.always_allow;
    rig.cluster.put(budget);
    EXPECT_EQ(rig.plane().evict(pod), c.want) << c.name;
  }
}

TEST(Eviction, SpendsTheBudgetAtOnceAndRefusesUnderTwoBudgets) {
  Rig rig;
  rig.add(kDeployment, "web", 3);
  PodDisruptionBudget budget = web_budget({}, IntOrPercent{1});
  rig.cluster.put(budget);
  rig.run(1min);
  EXPECT_EQ(rig.plane().evict(rig.pods("web")[0]), ActionResult::kDone);
  EXPECT_EQ(rig.plane().evict(rig.pods("web")[1]), ActionResult::kRefused);
  budget.meta.name = "second"_s;
  rig.cluster.put(budget);
  rig.run(1min);
  EXPECT_EQ(rig.plane().evict(rig.pods("web")[0]), ActionResult::kRefused);
}

TEST(Quota, RefusesInKubernetesWordsAndLetsPodsInWhenRoomComes) {
  Rig rig;
  const auto quota = add_quota(rig, resources({{"requests.cpu", "1"}, {"limits.memory", "1Gi"}, {"pods", "200"}}));
  const WorkloadId web = rig.add(kDeployment, "web", 3, [](PodSpec& spec) {
    spec.containers[0].requests = resources({{"cpu", "400m"}});
    spec.containers[0].limits = resources({{"memory", "400Mi"}});
  });
  rig.add(kDeployment, "unstated", 1, [](PodSpec& spec) { spec.containers[0].requests = {}; });
  EXPECT_EQ(rig.run_until_idle(), 2s);
  EXPECT_THAT(
      rig.messages("FailedCreate"),
      ElementsAre(EndsWith("is forbidden: exceeded quota: q, requested: limits.memory=400Mi,requests.cpu=400m, "
                           "used: limits.memory=800Mi,requests.cpu=800m, limited: limits.memory=1Gi,requests.cpu=1"),
                  EndsWith("failed quota: q: must specify limits.memory for: main; requests.cpu for: main")));
  EXPECT_EQ(rig.cluster[quota].used, resources({{"requests.cpu", "800m"}, {"limits.memory", "800Mi"}, {"pods", "2"}}));
  EXPECT_EQ(rig.condition(web, "ReplicaFailure"), "FailedCreate");

  add_quota(rig, resources({{"pods", "4"}}));
  rig.run_until_idle();
  EXPECT_EQ(rig.cluster.pods().size(), 4U);
}

TEST(Quota, CountsOnlyUnfinishedPodsInItsScope) {
  Rig rig;
  add_quota(rig, resources({{"pods", "1"}}), {{"NotBestEffort"_s, Operator::kExists}});
  rig.add(kDeployment, "free", 2, [](PodSpec& spec) { spec.containers[0].requests = {}; });
  rig.edit(rig.add(kJob, "pi", 3), [](Workload& job) { job.job.parallelism = 3; });
  EXPECT_EQ(rig.run_until_idle(), 3 * 62s);
  EXPECT_EQ(rig.census("free"), "2 v1 ready");
  EXPECT_EQ(rig.census("pi"), "3 v1 done");
}

TEST(NextPod, IsAdmittedOwnedAndNotAdded) {
  for (const WorkloadKind kind : {kDeployment, kReplicaSet, kStatefulSet, kDaemonSet, kJob, kCronJob}) {
    SCOPED_TRACE(name_of(kind));
    Rig rig;
    const WorkloadId id = rig.add(kind, "web");
    const controllers::NextPod next = controllers::next_pod_of(rig.cluster, id);
    ASSERT_TRUE(next.pod);
    EXPECT_EQ(next.refusal, "");
    EXPECT_EQ(rig.cluster.top_owner(next.pod->owner), id);
    EXPECT_TRUE(rig.cluster[next.pod->owner].selector.matches(next.pod->cls->labels));
    EXPECT_EQ(next.pod->spec().priority, 0);
    EXPECT_EQ(next.pod->pinned_node.empty(), kind != kDaemonSet);
    EXPECT_TRUE(rig.cluster.pods().empty());
  }
}

}  // namespace
}  // namespace stowage::test
