#include "scheduler/scheduler.h"

#include <gmock/gmock.h>

#include <deque>
#include <set>

#include "base/format.h"
#include "base/overloaded.h"
#include "scheduler/attempt_observer.h"
#include "scheduler/fit_error.h"
#include "support/random_cluster.h"
#include "support/seeds.h"

namespace stowage::test {
namespace {

struct AttemptCounter final : scheduler::AttemptObserver {
  void on_attempt() override { ++attempts; }
  void on_unschedulable(PodId /*pod*/) override {}
  void on_preemption(int /*victims*/) override {}
  void on_binding_sent(PodId /*pod*/) override {}
  void on_binding_answered(PodId /*pod*/, bool /*is_bound*/) override {}

  int attempts = 0;
};

// A scheduler with a writer that applies each action as the API server would, unless told to fail it.
class SchedulerTest : public testing::Test, public ClusterWriter {
 protected:
  SchedulerTest() { cluster.set_now(kStart); }
  ~SchedulerTest() override { scheduler.reset(); }

  void send(Action action, ActionCallback& sender) override { sent.emplace_back(std::move(action), &sender); }
  void forget(ActionCallback& sender) override {
    std::erase_if(sent, [&](const auto& entry) { return entry.second == &sender; });
  }

  void settle() {
    if (!scheduler) scheduler = scheduler::make_scheduler(cluster, *this, profiles, 1, &counter);
    while (scheduler->requeue().work <= cluster.now() || !sent.empty()) {
      if (scheduler->requeue().work <= cluster.now()) scheduler->reconcile();
      for (; !sent.empty(); sent.pop_front()) {
        const bool fails = failures_left > 0;
        fails ? void(--failures_left) : apply(sent.front().first);
        sent.front().second->on_result(sent.front().first, fails ? ActionResult::kConflict : ActionResult::kDone);
      }
    }
  }

  int attempts_to_settle() {
    counter.attempts = 0;
    settle();
    return counter.attempts;
  }

  // The first change after a pause renews every message at once. After this one, only the hints wake a pod.
  void use_up_renewal() {
    settle();
    cluster.put(node("tiny", "1m"));
    settle();
  }

  void apply(const Action& any) {
    std::visit(
        Overloaded{[&](const action::Bind& bind) { cluster.update(bind.pod, [](Pod& pod) { pod.assumed = false; }); },
                   [&](const action::MarkUnschedulable& mark) {
                     cluster.update(mark.pod, [&](Pod& pod) {
                       pod.status_reason = mark.note;
                       pod.nominated_node = mark.nominated_node;
                     });
                   },
                   [&](const action::Preempt& preempt) {
                     cluster.update(preempt.victim, [&](Pod& pod) {
                       pod.preempted = true;
                       pod.deletion = cluster.now() + 30s;
                     });
                   },
                   [&](const action::BindClaim& bind) {
                     if (!bind.volume) return select_node(bind);
                     cluster.update(bind.volume, [&](PersistentVolume& volume) {
                       volume.claim_ns = cluster[bind.claim].meta.ns;
                       volume.claim_name = cluster[bind.claim].meta.name;
                     });
                   },
                   [](const auto&) { FAIL() << "not an action of the scheduler"; }},
        any);
  }

  void select_node(const action::BindClaim& bind) {
    cluster.update(bind.claim,
                   [&](PersistentVolumeClaim& claim) { claim.selected_node = cluster[bind.node].meta.name; });
  }

  static PodTemplate ranked(std::string_view app, std::string_view cpu, int priority) {
    return pod_template(app, cpu, "", [&](PodSpec& spec) { spec.priority = priority; });
  }
  Symbol node_of(PodId id) const { return cluster[id].is_bound() ? cluster[id].node_name : Symbol{}; }

  Cluster cluster;
  SchedulerProfiles profiles;
  std::deque<std::pair<Action, ActionCallback*>> sent;
  int failures_left = 0;
  AttemptCounter counter;
  std::unique_ptr<scheduler::Scheduler> scheduler;
};

TEST_F(SchedulerTest, TakesDaemonPodsThenPriorityThenAge) {
  cluster.put(node("a", "3"));
  const PodId oldest = add_pod(cluster, "oldest", ranked("x", "1", 0));
  const PodId middle = add_pod(cluster, "middle", ranked("y", "1", 0));
  const PodId urgent = add_pod(cluster, "urgent", ranked("z", "1", 5));
  const PodId daemon =
      cluster.add({.name = "daemon", .cls = cluster.intern(ranked("d", "1", 0)), .pinned_node = "a"_s});
  settle();
  for (const PodId id : {oldest, urgent, daemon}) EXPECT_EQ(node_of(id), "a"_s) << cluster[id].name;
  EXPECT_EQ(cluster[middle].status_reason->message,
            "0/1 nodes are available: 1 Insufficient cpu. preemption: 0/1 nodes are available: "
            "1 No preemption victims found for incoming pod.");
}

TEST_F(SchedulerTest, KeepsTheOrderOfAgeAcrossInterleavedWorkloads) {
  cluster.put(node("a", "3"));
  std::vector<PodId> pods;
  for (const char* name : {"x1", "y1", "y2", "x2"})
    pods.push_back(add_pod(cluster, name, pod_template({name, 1}, "1")));
  settle();
  EXPECT_EQ(node_of(pods[2]), "a"_s);
  EXPECT_EQ(node_of(pods[3]), ""_s);
}

TEST_F(SchedulerTest, RetriesWhenANodeComesOrResourcesAreFreed) {
  const PodId first = add_pod(cluster, "first", pod_template("web", "2"));
  const PodId second = add_pod(cluster, "second", pod_template("web", "2"));
  settle();
  EXPECT_EQ(cluster[second].status_reason->message, "no nodes available to schedule pods");
  cluster.put(node("a"));
  settle();
  EXPECT_EQ(node_of(first), "a"_s);
  cluster.remove(first);
  settle();
  EXPECT_EQ(node_of(second), "a"_s);
}

TEST_F(SchedulerTest, RetriesWhenThePodItWantsArrives) {
  cluster.put(node("a"));
  const PodId follower =
      add_pod(cluster, "follower", pod_template("web", "100m", "", [](PodSpec& spec) {
                spec.pod_affinity.required = {{.selector = selector("app=db"), .topology_key = known::kHostname}};
              }));
  add_pod(cluster, "db", pod_template("db"));
  settle();
  EXPECT_EQ(node_of(follower), "a"_s);
}

TEST_F(SchedulerTest, AMessageThatAChangeOutdatedIsRenewedWithinFiveMinutesOrForAReader) {
  cluster.put(node("a"));
  const PodId large = add_pod(cluster, "large", pod_template("web", "8"));
  const auto add_node = [&](std::string_view name) {
    cluster.put(node(name));
    settle();
  };
  const auto nodes_in_message = [&] { return cluster[large].status_reason->message.substr(0, 3); };
  settle();
  add_node("b");
  EXPECT_EQ(nodes_in_message(), "0/2");
  add_node("c");
  EXPECT_EQ(scheduler->requeue().work, kNever);
  EXPECT_EQ(scheduler->requeue().periodic, kStart + 5min);
  ASSERT_TRUE(scheduler->retry_outdated());
  settle();
  EXPECT_EQ(nodes_in_message(), "0/3");
  EXPECT_EQ(scheduler->requeue().soonest(), kNever);
}

TEST_F(SchedulerTest, RetriesWhenAnAntiAffinityThatCameAfterTheFailureLeaves) {
  cluster.put(node("a", "2"));
  const PodId filler = add_pod(cluster, "filler", pod_template("filler", "1500m"), "a");
  const PodId web = add_pod(cluster, "web", pod_template("web", "1"));
  use_up_renewal();
  const auto repels_web = [](PodSpec& spec) {
    spec.pod_anti_affinity.required = {{.selector = selector("app=web"), .topology_key = known::kHostname}};
  };
  const PodId rival = add_pod(cluster, "rival", pod_template("rival", "100m", "", repels_web), "a");
  cluster.remove(filler);
  settle();
  EXPECT_EQ(node_of(web), ""_s);
  cluster.remove(rival);
  settle();
  EXPECT_EQ(node_of(web), "a"_s);
}

TEST_F(SchedulerTest, AChangeOfAClaimOrItsVolumeRetriesOnlyThePodsThatUseIt) {
  cluster.put(node("a"));
  std::vector<PodId> pods;
  for (const std::string name : {"x", "y", "z"}) {
    pods.push_back(add_pod(cluster, name, pod_template("db", "100m", "", [&](PodSpec& spec) {
                             spec.volumes = {{.source = Symbol(name)}};
                           })));
  }
  use_up_renewal();
  cluster.put(PersistentVolumeClaim{.meta = {.name = "y"_s, .ns = "default"_s},
                                    .spec = {.volume_name = "disk"_s},
                                    .phase = PersistentVolumeClaim::Phase::kBound});
  EXPECT_EQ(attempts_to_settle(), 1);
  EXPECT_THAT(cluster[pods[1]].status_reason->message, testing::HasSubstr("persistentvolume \"disk\" not found"));
  cluster.put(PersistentVolume{.meta = {.name = "disk"_s}, .claim_ns = "default"_s, .claim_name = "y"_s});
  EXPECT_EQ(attempts_to_settle(), 1);
  EXPECT_EQ(node_of(pods[1]), "a"_s);
}

TEST_F(SchedulerTest, OfManyWaitingWorkloadsOnlyThoseAreTriedThatFindRoomLeft) {
  std::vector<PodId> pods(150);
  for (size_t i = 0; i < pods.size(); ++i)
    pods[i] = add_pod(cluster, std::to_string(i), pod_template(std::to_string(i), i == 140 ? "500m" : "1"));
  use_up_renewal();
  cluster.put(node("a", "2500m"));
  EXPECT_EQ(attempts_to_settle(), 3);
  for (const size_t placed : {0, 1, 140}) EXPECT_EQ(node_of(pods[placed]), "a"_s) << placed;

  ASSERT_TRUE(scheduler->retry_outdated());
  settle();
  EXPECT_THAT(cluster[pods[2]].status_reason->message,
              testing::StartsWith("0/2 nodes are available: 2 Insufficient cpu."));
}

class QueueingHintsTest : public SchedulerTest, public testing::WithParamInterface<int> {
 protected:
  // Returns the number of pods that wait.
  int expect_that_no_retry_would_help(uint64_t seed) {
    int waiting = 0;
    cluster.pods().for_each([&](PodId, const Pod& pod) {
      if (!pod.awaits_node()) return;
      ++waiting;
      const SchedulerProfile& profile = profiles.of(pod.spec().scheduler_name);
      scheduler::FilterWithNominatedPods filters(cluster, profile, pod);
      const std::vector<NodeId> nodes = cluster.nodes().ids();
      ASSERT_TRUE(std::ranges::none_of(nodes, [&](NodeId node) { return filters.fits(node); }))
          << pod.name << " fits, with seed " << seed;
      if (!pod.nominated_node.empty()) return;
      EXPECT_FALSE(scheduler::diagnose(filters, profile, 1).preemption.node) << pod.name << ", seed " << seed;
    });
    return waiting;
  }

  // Changes the cluster at random, with about `pods` pods in it, and returns the sum of the pods that waited.
  int change_and_check(uint64_t rounds, size_t pods) {
    profiles = varied_profiles();
    int waiting = 0;
    for (uint64_t round = 0; round < rounds && !HasFailure(); ++round) {
      Random random(round * 8 + GetParam(), "hints");
      if (cluster.nodes().size() < 4) cluster.put(random_node(random, fmt::format("n{}", random.below(8))));
      while (cluster.pods().size() < pods) {
        PodTemplate shape = random_template(random);
        for (int replica = random.between(1, 4); replica > 0; --replica) {
          if (random.chance(0.2)) add_random_claim(cluster, random, shape);
          add_pod(cluster, fmt::format("p{}", ++made_), shape);
        }
      }
      for (const PodId id : cluster.pods().ids()) {
        if (random.chance(cluster[id].is_terminating() ? 0.5 : cluster[id].has_node() ? 0.05 : 0.02))
          cluster.remove(id);
      }
      random.chance(0.3) ? disturb_storage_at_random(cluster, random) : disturb_at_random(cluster, random);
      settle();
      waiting += expect_that_no_retry_would_help(round);
    }
    return waiting;
  }

 private:
  int made_ = 0;
};

TEST_P(QueueingHintsTest, WakeEveryPodThatAChangeHelps) { EXPECT_GT(change_and_check(seeds_to_try(250), 40), 500); }

TEST_P(QueueingHintsTest, WakeThemAlsoWhereSoManyWaitThatEachIsCheckedInItsTurn) {
  EXPECT_GT(change_and_check(seeds_to_try(12), 600), 12 * 300);
}

INSTANTIATE_TEST_SUITE_P(Clusters, QueueingHintsTest, testing::Range(0, 8));

TEST_F(SchedulerTest, LeavesAGatedPodUntilItsGateIsLifted) {
  cluster.put(node("a"));
  const PodId id =
      add_pod(cluster, "web", pod_template("web", "1", "", [](PodSpec& spec) { spec.scheduling_gates = {"g"_s}; }));
  settle();
  EXPECT_EQ(node_of(id), ""_s);
  const PodClass* lifted = cluster.intern(pod_template("web", "1"));
  cluster.update(id, [&](Pod& pod) { pod.cls = lifted; });
  settle();
  EXPECT_EQ(node_of(id), "a"_s);
}

TEST_F(SchedulerTest, PreemptsOnceAndKeepsTheNodeForTheNominatedPod) {
  cluster.put(node("a", "2"));
  cluster.put(node("b", "2"));
  const PodId victim = add_pod(cluster, "victim", ranked("low", "1", 1), "a");
  const PodId spared = add_pod(cluster, "spared", ranked("mid", "2", 2), "b");
  const PodId preemptor = add_pod(cluster, "preemptor", ranked("high", "2", 9));
  const PodId small = add_pod(cluster, "small", ranked("low", "1", 1));
  settle();
  EXPECT_TRUE(cluster[victim].preempted);
  EXPECT_FALSE(cluster[spared].preempted);
  EXPECT_EQ(cluster[preemptor].nominated_node, "a"_s);
  EXPECT_EQ(node_of(small), ""_s) << "the free CPU on a is promised";
  cluster.remove(victim);
  settle();
  EXPECT_EQ(node_of(preemptor), "a"_s);
  EXPECT_EQ(node_of(small), ""_s);
}

TEST_F(SchedulerTest, FreesTheResourcesOfAFailedBindingAndTriesAgainASecondLater) {
  const NodeId a = cluster.put(node("a"));
  const PodId id = add_pod(cluster, "web", pod_template("web", "2"));
  failures_left = 1;
  settle();
  EXPECT_TRUE(cluster.node_info(a).pods.empty());
  ASSERT_EQ(scheduler->requeue().work, kStart + 1s);
  cluster.set_now(kStart + 1s);
  settle();
  EXPECT_EQ(node_of(id), "a"_s);
}

TEST_F(SchedulerTest, InARealClusterLeavesTheMembersOfAPodGroupAloneAndSaysSo) {
  cluster.set_shared(true);
  cluster.put(node("a"));
  PodTemplate labelled = pod_template("labelled");
  labelled.labels.set("scheduling.x-k8s.io/pod-group"_s, "g"_s);
  const PodTemplate native = pod_template("native", "100m", "", [](PodSpec& spec) { spec.scheduling_group = "g"_s; });
  const PodId members[] = {add_pod(cluster, "l1", labelled), add_pod(cluster, "l2", labelled),
                           add_pod(cluster, "n1", native)};
  const PodId lone = add_pod(cluster, "web", pod_template("web"));
  settle();
  EXPECT_EQ(node_of(lone), "a"_s);
  for (const PodId id : members) {
    SCOPED_TRACE(cluster[id].name);
    EXPECT_TRUE(cluster[id].awaits_node());
    EXPECT_FALSE(cluster[id].is_unschedulable());
    int told = 0;
    for (const Event& event : cluster.events().all()) {
      if (event.about.name == cluster[id].name && event.message.find("PodGroup g") != std::string::npos) ++told;
    }
    EXPECT_EQ(told, 1);
  }
}

TEST_F(SchedulerTest, ARestartForgetsWhatWasOnlyAssumed) {
  cluster.put(node("a"));
  const PodId id = add_pod(cluster, "web", pod_template("web"));
  scheduler::make_scheduler(cluster, *this, profiles, 1)->reconcile();
  ASSERT_TRUE(cluster[id].assumed);
  settle();
  EXPECT_EQ(node_of(id), "a"_s);
}

TEST_F(SchedulerTest, TwoWaitingClaimsNeverGetTheSameVolume) {
  cluster.put(StorageClass{.meta = {.name = "local"_s}, .wait_for_consumer = true});
  std::vector<PodId> pods;
  for (const std::string name : {"a", "b", "c"}) {
    cluster.put(node(name));
    cluster.put(
        PersistentVolumeClaim{.meta = {.name = Symbol(name), .ns = "default"_s}, .spec = {.storage_class = "local"_s}});
    pods.push_back(add_pod(
        cluster, name, pod_template("db", "1", "", [&](PodSpec& spec) { spec.volumes = {{.source = Symbol(name)}}; })));
    if (name == "c") continue;
    cluster.put(
        PersistentVolume{.meta = {.name = Symbol(name)},
                         .storage_class = "local"_s,
                         .node_affinity = NodeSelector{{{selector("kubernetes.io/hostname=" + name).expressions}}}});
  }
  settle();
  EXPECT_EQ((std::set{node_of(pods[0]), node_of(pods[1])}), (std::set{"a"_s, "b"_s}));
  EXPECT_TRUE(cluster[pods[2]].status_reason->message.starts_with(
      "0/3 nodes are available: 3 node(s) didn't find available persistent volumes to bind."));
}

}  // namespace
}  // namespace stowage::test
