#include "controllers/hpa_rig.h"
#include "controllers/usage.h"

namespace stowage::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

struct SizeCase {
  const char* name;
  int64_t milli_cpu;
  HpaEdit edit;
  const char* sizes;
};

// Ten pods have been on target for a while when the load changes.
void expect_sizes(const std::vector<SizeCase>& cases) {
  for (const SizeCase& c : cases) {
    SCOPED_TRACE(c.name);
    HpaRig rig(10, c.edit);
    rig.set_load({steady(500)});
    rig.run(6min);
    rig.set_load({steady(c.milli_cpu)});
    EXPECT_EQ(rig.sizes(8min), c.sizes);
  }
}

TEST(Hpa, FollowsTheLoadOutsideItsTolerance) {
  const auto tolerances = [](Hpa& hpa) {
    behavior_of(hpa).up.tolerance = Quantity::from_milli(10);
    hpa.behavior->down.tolerance = Quantity::from_milli(500);
  };
  const auto average = [](Hpa& hpa) {
    hpa.metrics[0] = {HpaMetric::Source::kResource, "cpu"_s, {}, {}, Quantity::from_milli(50)};
  };
  expect_sizes({
      {"10% above is tolerated", 550, {}, ""},
      {"12% above is not", 560, {}, "15s:12"},
      {"10% below is tolerated", 450, {}, ""},
      {"12% below is not, after five minutes", 440, {}, "5m:9"},
      {"its own tolerance upward", 510, tolerances, "15s:11"},
      {"its own tolerance downward", 250, tolerances, ""},
      {"an average value", 800, average, "15s:16"},
      {"no load leaves the minimum", 0, [](Hpa& hpa) { hpa.min_replicas = 3; }, "5m:3"},
      {"the maximum holds", 1000, [](Hpa& hpa) { hpa.max_replicas = 15; }, "15s:15"},
      {"without a behavior it at most doubles", 2000, {}, "15s:20 30s:40"},
  });
}

// A pod's use is rounded up to a millicore, as in Kubernetes: 23 pods that share 1500m use 66m each, and ask for 31.
TEST(Hpa, ObeysItsBehavior) {
  using Select = ScalingRules::Select;
  const auto up = [](Select select, Duration window = 0s) {
    return [=](Hpa& hpa) { behavior_of(hpa).up = {window, select, {{{4}, 1min}, {{50, true}, 1min}}}; };
  };
  const auto down = [](Select select) {
    return [=](Hpa& hpa) { behavior_of(hpa).down = {0s, select, {{{2}, 1min}, {{50, true}, 1min}}}; };
  };
  expect_sizes({
      {"the larger step up", 1500, up(Select::kMax), "15s:15 1m15s:23 2m15s:31"},
      {"the smaller step up", 1000, up(Select::kMin), "15s:14 1m15s:18 2m15s:21"},
      {"never up", 1500, up(Select::kDisabled), ""},
      {"up after its window", 700, up(Select::kMax, 2min), "2m:14"},
      {"the larger step down", 50, down(Select::kMax), "15s:5 1m15s:2 2m15s:1"},
      {"the smaller step down", 200, down(Select::kMin), "15s:8 1m15s:6 2m15s:5 2m30s:4"},
      {"never down", 50, down(Select::kDisabled), ""},
  });
}

TEST(Hpa, TakesTheLargestProposalAndDoesNotShrinkOnPartOfItsMetrics) {
  const auto second = [](HpaMetric metric) { return [=](Hpa& hpa) { hpa.metrics.push_back(metric); }; };
  const HpaMetric queue{.source = HpaMetric::Source::kExternal, .name = "queue"_s, .value = Quantity::from_count(5)};
  expect_sizes({
      {"up without the other", 800, second(queue), "15s:16"},
      {"not down without the other", 100, second(queue), ""},
      {"not down without a load of memory", 100, second(utilization("memory", 50)), ""},
  });

  HpaRig rig(10, second(utilization("memory", 50)),
             [](PodSpec& spec) { spec.containers[0].requests.set("memory"_s, Quantity::from_bytes(100 << 20)); });
  rig.set_load({steady(600), steady(750 << 20)});
  EXPECT_EQ(rig.sizes(1min), "15s:15");
  EXPECT_THAT(rig.messages("SuccessfulRescale"),
              ElementsAre("New size: 15; reason: memory resource utilization (percentage of request) above target"));
}

TEST(Hpa, CountsPodsInDoubtAgainstTheChange) {
  // Twenty pods are wanted. The ten that do not start count as idle, so the busy ones ask for no more.
  HpaRig starting(10);
  starting.run(6min);
  starting.cordon_all();
  starting.set_load({steady(1000)});
  EXPECT_EQ(starting.sizes(10min), "15s:20");
  EXPECT_EQ(starting.cluster[starting.hpa].status.metrics.at(0).utilization, 100);

  // Three pods have no metrics and count as 100%, and six use 10%: 40% in all, so 9 pods become 8 and not 2.
  HpaRig silent(9);
  silent.run(6min);
  silent.cordon_all();
  silent.plane().stop_node(silent.node("n0"));
  silent.run(1min);
  silent.set_load({steady(60)});
  EXPECT_EQ(silent.sizes(15s), "15s:8");
}

TEST(Hpa, WaitsForAWholeSampleOfANewPod) {
  HpaRig rig(2);
  rig.set_load({steady(200)});
  EXPECT_EQ(rig.sizes(1min), "30s:4");
  EXPECT_THAT(rig.messages("FailedGetResourceMetric"), ElementsAre(HasSubstr("(pods might be unready)")));
  EXPECT_EQ(rig.reasons(), "ReadyForNewScale ValidMetricFound DesiredWithinRange");
  EXPECT_EQ(rig.cluster[rig.hpa].status.last_scale, kStart + 30s);
}

TEST(Hpa, SaysWhyItCannotScale) {
  struct Case {
    const char* name;
    int replicas;
    HpaEdit edit;
    SpecEdit pod;
    const char* reasons;
    const char* message;
  };
  const auto container = [](Hpa& hpa) {
    hpa.metrics[0] = {HpaMetric::Source::kContainerResource, "cpu"_s, "db"_s, 50};
  };
  const Case cases[] = {
      {"zero replicas", 0, {}, {}, "SucceededGetScale ScalingDisabled", "the replica count of the target is zero"},
      {"no target",
       2,
       [](Hpa& hpa) { hpa.target.name = "wbe"_s; },
       {},
       "FailedGetScale",
       R"(deployments/scale.apps "wbe" not found)"},
      {"a sidecar without a request",
       2,
       {},
       [](PodSpec& spec) { spec.init_containers.push_back({.name = "proxy"_s, .sidecar = true}); },
       "SucceededGetScale FailedGetResourceMetric",
       "missing request for cpu in container proxy of Pod web-"},
      {"no such container",
       2,
       container,
       {},
       "SucceededGetScale FailedGetContainerResourceMetric",
       "container db not present"},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    HpaRig rig(c.replicas, c.edit, c.pod);
    rig.set_load({steady(900)});
    EXPECT_EQ(rig.sizes(2min), "");
    EXPECT_EQ(rig.reasons(), c.reasons);
    EXPECT_THAT(rig.cluster[rig.hpa].status.conditions.back().message, HasSubstr(c.message));
  }
}

TEST(Hpa, TwoOnTheSamePodsStopEachOther) {
  HpaRig rig(2);
  const HpaId rival = rig.add_hpa("other");
  rig.set_load({steady(200)});
  EXPECT_EQ(rig.sizes(2min), "");
  EXPECT_THAT(rig.messages("AmbiguousSelector"),
              Contains("pods by selector app=web are controlled by multiple HPAs: [default/other default/web]"));
  rig.cluster.remove(rival);
  EXPECT_EQ(rig.sizes(1min), "15s:4");
}

TEST(Hpa, WithoutALoadEnforcesItsRangeAndComesToRest) {
  HpaRig rig(1, [](Hpa& hpa) { hpa.min_replicas = 3; });
  EXPECT_EQ(rig.run_until_idle(), 30s);
  EXPECT_EQ(rig.plane().requeue().soonest(), kNever);
  rig.plane().scale(rig.web, 50);
  EXPECT_EQ(rig.sizes(1min), "15s:40");
  EXPECT_THAT(rig.messages("SuccessfulRescale"),
              ElementsAre("New size: 3; reason: Current number of replicas below Spec.MinReplicas",
                          "New size: 40; reason: Current number of replicas above Spec.MaxReplicas"));
}

TEST(Hpa, ALoadedStatusStandsUntilThereIsALoad) {
  HpaRig rig(4, [](Hpa& hpa) { hpa.status.conditions = {{"ScalingActive"_s, true, "AsDumped"_s}}; });
  EXPECT_EQ(rig.sizes(1min), "");
  EXPECT_EQ(rig.reasons(), "AsDumped");
  rig.set_load({steady(400)});
  EXPECT_EQ(rig.sizes(1min), "15s:8");
}

TEST(Usage, IsSharedByTheReadyPodsOfEveryRevision) {
  HpaRig rig(4, {}, [](PodSpec& spec) {
    spec.containers.push_back({.name = "proxy"_s, .requests = resources({{"cpu", "300m"}})});
  });
  rig.cluster.remove(rig.hpa);
  rig.set_load({steady(1200)});
  rig.run(1min);
  rig.set_image(rig.web, "v2");
  for (int second = 0; second < 10; ++second, rig.run(1s)) {
    controllers::UsageMeter meter(rig.cluster);
    int64_t total = 0;
    for (const PodId id : rig.pods("web")) total += meter.use_of(rig.cluster[id], "cpu"_s).value_or(0);
    EXPECT_EQ(total, 1200) << rig.census("web");
  }
  EXPECT_EQ(rig.census("web"), "4 v2 ready");
  const Pod& pod = rig.cluster[rig.pods("web").front()];
  EXPECT_EQ(controllers::UsageMeter(rig.cluster).use_of(pod, "memory"_s), std::nullopt);
  EXPECT_EQ(controllers::container_share(pod.spec(), "proxy"_s, "cpu"_s), 0.75);
  EXPECT_EQ(controllers::container_share(pod.spec(), "proxy"_s, "memory"_s), 0.5);
}

}  // namespace
}  // namespace stowage::test
