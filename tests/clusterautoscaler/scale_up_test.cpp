#include <gmock/gmock.h>

#include <set>

#include "clusterautoscaler/rig.h"
#include "model/well_known.h"

namespace stowage::test {
namespace {

using testing::ElementsAre;
using testing::SizeIs;

PoolSpec sized_pool(std::string_view cpu, std::string_view memory, double price, int priority) {
  PoolSpec spec = plain_pool(0, 3);
  spec.allocatable = resources({{"cpu", cpu}, {"memory", memory}});
  spec.price_per_hour = price;
  spec.priority = priority;
  return spec;
}

TEST(ScaleUp, AsksOnceAndSaysSo) {
  Rig rig;
  rig.add_pool("main", plain_pool(0, 10));
  rig.add_waiting(pod_template("web", "1500m"), 7);
  rig.run_for(9s);
  EXPECT_EQ(rig.target("main"), 0);
  rig.run_for(5min);
  EXPECT_EQ(rig.cluster.nodes().size(), 4U);
  EXPECT_EQ(rig.messages("TriggeredScaleUp"),
            std::vector<std::string>(7, "pod triggered scale-up: [{main 0->4 (max: 10)}]"));
  EXPECT_THAT(rig.messages("ScaledUpGroup"),
              ElementsAre("Scale-up: setting group main size to 4 instead of 0 (max: 10)",
                          "Scale-up: group main size set to 4 instead of 0 (max: 10)"));
  EXPECT_EQ(rig.requeue().soonest(), kNever);
}

TEST(ScaleUp, ExpandersChooseTheFirstGroup) {
  const std::pair<const char*, const char*> cases[] = {
      {"least-waste", "snug=3"},        {"least-nodes", "huge=1"}, {"priority", "wide=2"},
      {"most-pods,priority", "wide=2"}, {"price", "snug=3"},       {"most-pods,least-waste", "wide=2"},
  };
  for (const auto& [expander, want] : cases) {
    Rig rig;
    rig.set_flags({{"expander", expander}});
    rig.add_pool("snug", sized_pool("2", "2Gi", 0.05, 1));
    rig.add_pool("wide", sized_pool("4", "16Gi", 0.2, 9));
    rig.add_pool("huge", sized_pool("32", "128Gi", 2, 5));
    rig.add_waiting(pod_template("web", "2", "2Gi"), 4);
    rig.run_for(10s);
    EXPECT_EQ(rig.targets(), want) << expander;
  }
}

TEST(ScaleUp, ATieFallsByTheSeed) {
  const auto outcome = [](uint64_t seed) {
    Rig rig;
    rig.seed = seed;
    rig.add_pool("a", plain_pool(0, 9));
    rig.add_pool("b", plain_pool(0, 9));
    rig.add_waiting(pod_template("web", "3"), 2);
    rig.run_for(30s);
    return rig.targets();
  };
  std::set<std::string> seen;
  for (uint64_t seed = 0; seed < 12; ++seed) {
    seen.insert(outcome(seed));
    EXPECT_EQ(outcome(seed), outcome(seed));
  }
  EXPECT_THAT(seen, ElementsAre("a=2", "b=2"));
}

TEST(ScaleUp, StopsAtEveryLimit) {
  struct Case {
    std::map<std::string, std::string> flags;
    std::optional<int> total_max;
    int want_nodes;
    const char* want_refusal;
  };
  const Case cases[] = {
      {{}, {}, 6, "2 max node group size reached"},
      {{}, 4, 4, "2 max node group size reached"},
      {{{"balance-similar-node-groups", "true"}}, 5, 5, "2 max node group size reached"},
      {{{"max-nodes-total", "2"}}, {}, 2, "2 max total nodes in cluster reached"},
      {{{"cores-total", "0:11"}}, {}, 2, "2 max cluster cpu limit reached"},
      {{{"memory-total", "0:31"}}, {}, 1, "2 max cluster memory limit reached"},
      {{{"gpu-total", "t4:0:2"}}, {}, 2, "2 max cluster t4 limit reached"},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.want_refusal);
    Rig rig;
    rig.set_flags(c.flags);
    PoolSpec spec = plain_pool(0, 3);
    spec.zones.push_back("b"_s);
    spec.total_max_nodes = c.total_max;
    spec.gpus = 1;
    spec.labels = {{"accelerator", "t4"}};
    rig.add_pool("main", spec);
    rig.add_waiting(pod_template("web", "3"), 7);
    rig.run_for(5min);
    EXPECT_EQ(rig.target("main"), c.want_nodes);
    EXPECT_EQ(rig.messages("NotTriggerScaleUp").back(), std::string("pod didn't trigger scale-up: ") + c.want_refusal);
  }
}

TEST(ScaleUp, BalancesTheZonesOfACataloguePool) {
  Rig rig;
  rig.options.balance_similar_groups = true;
  rig.add_pool("p", {.machine_type = "e2-standard-4"_s, .zones = {"r-a"_s, "r-b"_s, "r-c"_s}});
  rig.add_waiting(pod_template("web", "3"), 6);
  rig.run_for(10s);
  EXPECT_EQ(rig.targets(), "p-r-a=2 p-r-b=2 p-r-c=2");
}

TEST(ScaleUp, LeavesRoomForDaemonsAndSystemRequests) {
  Rig rig;
  PoolSpec spec = plain_pool(0, 10);
  spec.system_requests = resources({{"cpu", "1"}});
  rig.add_pool("main", spec);
  rig.add_pods(pod_template("logs", "1"), {}, WorkloadKind::kDaemonSet);
  rig.add_waiting(pod_template("web", "1"), 6);
  rig.run_for(50s);
  EXPECT_EQ(rig.target("main"), 3);
}

TEST(ScaleUp, WaitsOutTheDelayForNewPods) {
  Rig rig;
  rig.set_flags({{"new-pod-scale-up-delay", "2m"}});
  rig.add_pool("main", plain_pool(0, 10));
  rig.add_waiting(pod_template("web"), 1);
  rig.run_for(119s);
  EXPECT_EQ(rig.target("main"), 0);
  rig.run_for(1s);
  EXPECT_EQ(rig.target("main"), 1);
}

TEST(ScaleUp, GrowsToTheMinimumOnlyWhenToldTo) {
  for (const bool enforce : {false, true}) {
    Rig rig;
    rig.options.enforce_min_size = enforce;
    rig.add_pool("main", plain_pool(2, 10));
    rig.run_for(1h);
    EXPECT_EQ(rig.target("main"), enforce ? 2 : 0);
  }
}

TEST(ScaleUp, FallsBackWhenALaunchFails) {
  Rig rig;
  rig.options.expanders = {nodepools::Expander::kPriority};
  rig.add_pool("spot", sized_pool("4", "16Gi", 0.1, 9));
  rig.add_pool("steady", sized_pool("4", "16Gi", 0.3, 1));
  rig.out_of_stock = "spot"_s;
  rig.add_waiting(pod_template("web", "3"), 2);
  rig.run_for(69s);
  EXPECT_EQ(rig.targets(), "spot=2");
  rig.run_for(1s);
  EXPECT_EQ(rig.targets(), "steady=2");
  EXPECT_THAT(rig.messages("FailedToScaleUpGroup"), SizeIs(1));
}

TEST(ScaleUp, BacksOffLongerEachTimeAndDoesNotKeepTheClockMoving) {
  Rig rig;
  rig.add_pool("spot", plain_pool(0, 3));
  rig.out_of_stock = "spot"_s;
  rig.add_waiting(pod_template("web"), 1);
  rig.run_for(10s);
  for (const Duration pause : {5min, 10min, 20min, 30min, 30min}) {
    rig.run_for(1min + pause - 1s);
    EXPECT_EQ(rig.target("spot"), 0);
    EXPECT_EQ(rig.requeue().work, kNever);
    rig.run_for(1s);
    EXPECT_EQ(rig.target("spot"), 1);
  }
}

TEST(ScaleUp, GivesUpNodesThatNeverRegister) {
  Rig rig;
  PoolSpec slow = plain_pool(0, 3);
  slow.provision_time = 1h;
  rig.add_pool("slow", slow);
  rig.add_waiting(pod_template("web"), 1);
  rig.run_for(15min);
  EXPECT_EQ(rig.target("slow"), 1);
  rig.run_for(10s);
  EXPECT_EQ(rig.target("slow"), 0);
  EXPECT_THAT(rig.messages("ScaleUpTimedOut"),
              ElementsAre("Nodes added to group slow failed to register within 15m0s"));
}

TEST(ScaleUp, NeverAsksTwiceWhateverBecomesOfTheRequest) {
  const std::pair<const char*, Rig::Fate> cases[] = {
      {"done, with an unclear answer", {true, ActionResult::kUnknown}},
      {"lost, with an unclear answer", {false, ActionResult::kUnknown}},
      {"done, without an answer", {true, std::nullopt}},
      {"lost, without an answer", {false, std::nullopt}},
      {"refused", {false, ActionResult::kRefused}},
  };
  for (const auto& one : cases) {
    SCOPED_TRACE(one.first);
    Rig rig;
    int requests = 0;
    rig.fate = [&](const Action& action) {
      return std::holds_alternative<action::Resize>(action) && ++requests == 1 ? one.second : Rig::Fate{};
    };
    rig.add_pool("main", plain_pool(0, 10));
    rig.add_waiting(pod_template("web", "3"), 2);
    rig.run_for(25min);
    EXPECT_EQ(requests, one.second.takes_effect ? 1 : 2);
    EXPECT_EQ(rig.cluster.nodes().size(), 2U);
  }
}

TEST(ScaleUp, CountsNodesAskedForBeforeARestart) {
  Rig rig;
  rig.add_pool("main", plain_pool(0, 10));
  rig.add_waiting(pod_template("web", "3"), 2);
  rig.run_for(20s);
  rig.restart();
  rig.run_for(5min);
  EXPECT_EQ(rig.target("main"), 2);
}

TEST(ScaleUp, StopsWhileTheClusterIsUnhealthy) {
  for (const int lost : {3, 4}) {
    Rig rig;
    rig.add_pool("main", plain_pool(0, 10));
    for (int i = 0; i < lost; ++i) {
      rig.cluster.update(rig.add_node("main", std::to_string(i)), [](Node& row) {
        row.readiness = Readiness::kUnknown;
        row.taints.push_back({.key = known::kTaintUnreachable});
      });
    }
    rig.add_waiting(pod_template("web"), 1);
    rig.run_for(1min);
    EXPECT_EQ(rig.target("main") - lost, lost == 3 ? 1 : 0);
  }
}

}  // namespace
}  // namespace stowage::test
