#include <gmock/gmock.h>

#include "planner/planning.h"
#include "support/seeds.h"

namespace stowage::test {
namespace {

using testing::HasSubstr;

// Its pools may not grow here, so the pods must fit what is left.
int running_after(const std::string& yaml, const Planned& planned, const std::string& step) {
  Diagnostics diagnostics;
  sim::SimulationInput input(
      sim::SimulationInput::Text{yaml + planned.pools() + yaml::scenario("wait: 1m, " + step + ", wait: 15m")},
      {.autoscale = false}, diagnostics);
  sim::Simulation simulation(input, {});
  sim::run_scenario(simulation, {}, diagnostics);
  return running_pods(input.cluster);
}

const std::string kShop = yaml::deployment("web", 7, "600m") + service("search", 2, "cpu: 1200m, memory: 3Gi");

TEST(Plan, SurvivesAnyZone) {
  planner::Options options = small_catalogue();
  options.survive.zone = true;
  const Planned planned = plan_for(kShop, options);
  ASSERT_EQ(planned.plan.zones.size(), 3);
  for (const Symbol zone : planned.plan.zones)
    EXPECT_EQ(running_after(kShop, planned, "stop: zone/" + zone.str()), 9) << zone.str();
  EXPECT_GT(planned.plan.lower_bound, plan_for(kShop).plan.cost);
}

TEST(Plan, SurvivesAZoneInWhateverOrderThePodsComeBack) {
  planner::Options options = only({"e2-standard-2", "e2-standard-4", "e2-highmem-2", "e2-highcpu-4", "e2-highcpu-8"});
  options.survive.zone = true;
  for (uint64_t seed = 1; seed <= seeds_to_try(6); ++seed) {
    Random random(seed, "survival");
    const RandomWorkload workload = random_workload(random, 6, false);
    const Planned planned = plan_for(workload.yaml, options);
    for (const Symbol zone : planned.plan.zones) {
      EXPECT_EQ(running_after(workload.yaml, planned, "stop: zone/" + zone.str()), workload.pods) << "seed " << seed;
    }
  }
}

TEST(Plan, SurvivesAnyNode) {
  planner::Options options = small_catalogue();
  options.survive.node = true;
  const Planned planned = plan_for(kShop, options);
  Trial names(planned.pools());
  ASSERT_GT(names.cluster().nodes().size(), 1);
  names.cluster().nodes().for_each([&](NodeId, const Node& node) {
    EXPECT_EQ(running_after(kShop, planned, "stop: node/" + node.meta.name.str()), 9) << node.meta.name.str();
  });
}

TEST(Plan, NamesThePodsThatALostZoneTakesWithIt) {
  planner::Options options = only({"e2-standard-2"});
  options.survive.zone = true;
  const Planned planned = plan_for(
      yaml::workload("StatefulSet", "db", "replicas: 1, " + kClaims, "100m") + yaml::deployment("web", 1, "100m"),
      options);
  EXPECT_EQ(planned.machines(), "2 e2-standard-2");
  EXPECT_THAT(planned.said, HasSubstr("to what is lost: default/db (1)\n"));
}

TEST(Plan, KeepsAnEmptyPoolForTheLossOfSpot) {
  planner::Options options = only({"e2-standard-4"});
  options.spot = options.survive.spot = true;
  const Planned planned = plan_for(kShop, options);
  EXPECT_EQ(planned.machines(), "2 e2-standard-4, 0 e2-standard-4");
  EXPECT_NEAR(planned.plan.cost_without_spot.value(), 4 * kStandard2, 1e-5);
  Trial trial(
      kShop + planned.pools() +
      yaml::scenario("wait: 1m, stockOut: pool/e2-standard-4-spot, reclaim: pool/e2-standard-4-spot, wait: 1h"));
  trial.run();
  EXPECT_EQ(running_pods(trial.cluster()), 9);
}

}  // namespace
}  // namespace stowage::test
