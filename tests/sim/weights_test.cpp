#include <fmt/core.h>
#include <gtest/gtest.h>

#include "sim/invariants.h"
#include "sim/trial.h"
#include "sim/weighted.h"
#include "support/manifests.h"
#include "weights/move_rules.h"

namespace stowage::test {
namespace {

std::string scale_web(int replicas, std::string_view wait) {
  return fmt::format("{{scale: deploy/web, replicas: {}}}, wait: {}, ", replicas, wait);
}

std::string pools_a_and_b(int min = 0, int max = 40) {
  return pool_of_fours("a", min, max) + pool_of_fours("b", min, max);
}
WeightedApp one_to_two(int replicas) {
  return {.replicas = replicas, .mode = "ratio", .weights = {{"a", 1}, {"b", 2}}};
}
WeightedApp b_before_a(int replicas) {
  return {.replicas = replicas, .mode = "order", .weights = {{"a", 1}, {"b", 3}}};
}

WeightedApp annotated(WeightedApp app, std::string annotations) {
  app.annotations = std::move(annotations);
  return app;
}

struct WeightsCase {
  const char* name;
  std::string objects;
  std::string steps;
  Counts pods;
  std::optional<Counts> nodes;
  std::optional<int> moves;
};

void check_weights_cases(std::initializer_list<WeightsCase> cases) {
  for (const WeightsCase& c : cases) {
    SCOPED_TRACE(c.name);
    Trial trial(c.objects + yaml::scenario(c.steps));
    const Invariants invariants(trial.simulation);
    EXPECT_EQ(trial.run(), "");
    EXPECT_EQ(pods_by(trial.cluster()), c.pods);
    if (c.nodes) {
      EXPECT_EQ(nodes_by_pool(trial.cluster()), *c.nodes);
    }
    if (c.moves) {
      EXPECT_EQ(count_events(trial.cluster(), "WeightsMove"), *c.moves);
    }
    EXPECT_EQ(invariants.violations(), "");
  }
}

const std::string kShortageOfB = "stockOut: pool/b, " + scale_web(24, "4m");
const std::string kShortageAndReturn = kShortageOfB + "restock: pool/b, wait: 2h";

// So many wait that they are not tried again at each change.
TEST(Weights, HoldWhileOverAThousandPodsWait) {
  const auto tiny = [](WeightedApp app) {
    app.cpu = "20m";
    return app.yaml();
  };
  const std::string twice = scale_web(1200, "15s") + scale_web(1260, "10m");
  const std::string short_of_b = "stockOut: pool/b, " + scale_web(1200, "5m");
  check_weights_cases({
      {"a ratio, as more come", pools_a_and_b() + tiny(one_to_two(0)), twice, {{"a", 420}, {"b", 840}}, {}, 0},
      {"an order grows no lighter pool", pools_a_and_b() + tiny(b_before_a(0)), twice, {{"b", 1260}}, {}, 0},
      {"they fall back", pools_a_and_b() + tiny(b_before_a(0)), short_of_b, {{"a", 1200}}, {}, 0},
  });
}

TEST(Ratio, HoldsWithoutMovingAPod) {
  const std::string web = pools_a_and_b() + one_to_two(0).yaml();
  check_weights_cases({
      {"scale-out from zero", web, scale_web(24, "5m"), {{"a", 8}, {"b", 16}}, {{{"a", 2}, {"b", 4}}}, 0},
      {"scale-in", web, scale_web(150, "5m") + scale_web(24, "1s"), {{"a", 8}, {"b", 16}}, {}, 0},
      {"scale-down", web, scale_web(150, "5m") + scale_web(12, "2h"), {{"a", 4}, {"b", 8}}, {{{"a", 1}, {"b", 2}}}, 0},
      {"a rolling update", web, scale_web(24, "5m") + "restart: deploy/web, wait: 1h", {{"a", 8}, {"b", 16}}, {}, 0},
      {"a drain", web, scale_web(24, "5m") + "drain: pool/a, wait: 10m", {{"a", 8}, {"b", 16}}, {}, 0},
      {"a pod waits for its own pool",
       pool_of_fours("a", 9, 9) + pool_of_fours("b", 0, 9) + one_to_two(6).yaml(),
       "wait: 30s",
       {{"", 4}, {"a", 2}}},
  });
}

TEST(Ratio, IsLessThanOnePodOffAtEverySizeOnTheWayUpAndDown) {
  const WeightedApp app{.mode = "ratio",
                        .weights = {{"z0", 7}, {"z1", 3}, {"z2", 2}, {"z3", 1}},
                        .key = "topology.kubernetes.io/zone",
                        .cpu = "10m"};
  Trial trial(pool_of_fours("a", 2, 2, "zones: [z0, z1, z2, z3]") + app.yaml());
  const WorkloadId web = trial.cluster().find_workload(WorkloadKind::kDeployment, Symbol("default"), "web");
  for (int step = 1; step < 60; ++step) {
    const int replicas = std::min(step, 60 - step);
    trial.cluster().update(web, [&](Workload& row) { row.replicas = replicas; });
    trial.simulation.run_until(trial.cluster().now() + 1min);
    Counts pods = pods_by(trial.cluster(), "web", app.key);
    for (const auto& [zone, weight] : app.weights) {
      EXPECT_LT(std::abs(pods[zone] * 13 - replicas * weight), 13) << zone << " at step " << step;
    }
  }
  EXPECT_EQ(count_events(trial.cluster(), "WeightsMove"), 0);
}

TEST(Ratio, OverflowsAndReturns) {
  const std::string web = pools_a_and_b() + one_to_two(0).yaml();
  const std::string slow_b = pool_of_fours("a", 9, 9) + pool_of_fours("b", 0, 9, "provisionTime: 8m");
  WeightedApp only_a = one_to_two(6);
  only_a.pod_spec = "nodeSelector: {stowage.dev/pool: a}";
  check_weights_cases({
      {"in a stock-out", web, kShortageOfB, {{"a", 24}}},
      {"after it", web, kShortageAndReturn, {{"a", 8}, {"b", 16}}, {{{"a", 2}, {"b", 4}}}, 16},
      {"at a maximum",
       pool_of_fours("a", 0, 9) + pool_of_fours("b", 0, 2) + one_to_two(24).yaml(),
       "wait: 1h",
       {{"a", 16}, {"b", 8}},
       {},
       0},
      {"not before max-wait", slow_b + one_to_two(6).yaml(), "wait: 5m", {{"", 4}, {"a", 2}}},
      {"at max-wait", slow_b + annotated(one_to_two(6), "stowage.dev/max-wait: 3m").yaml(), "wait: 3m", {{"a", 6}}},
      {"and back when the node comes",
       slow_b + annotated(one_to_two(6), "stowage.dev/max-wait: 3m").yaml(),
       "wait: 1h",
       {{"a", 2}, {"b", 4}},
       {},
       4},
      {"never against a filter", pools_a_and_b() + only_a.yaml(), "wait: 1h", {{"a", 6}}, {{{"a", 2}}}, 0},
  });
}

TEST(Ratio, ScalesInWithoutUpsettingAZoneSpread) {
  const std::string zones = "zones: [z0, z1, z2]";
  WeightedApp app = one_to_two(60);
  app.pod_spec =
      "topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, "
      "whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]";
  Trial trial(pool_of_fours("a", 1, 20, zones) + pool_of_fours("b", 1, 20, zones) + app.yaml() +
              yaml::scenario("wait: 30m, " + scale_web(12, "1m")));
  trial.run();
  EXPECT_EQ(pods_by(trial.cluster()), (Counts{{"a", 4}, {"b", 8}}));
  EXPECT_EQ(pods_by(trial.cluster(), "web", "topology.kubernetes.io/zone"), (Counts{{"z0", 4}, {"z1", 4}, {"z2", 4}}));
}

TEST(Order, DoesNotTryAPoolZoneByZone) {
  const std::string web =
      pool_of_fours("a", 0, 20) + pool_of_fours("b", 0, 20, "zones: [z0, z1, z2, z3]") + b_before_a(0).yaml();
  check_weights_cases({
      {"many pods", web, "stockOut: pool/b, " + scale_web(24, "2m30s"), {{"a", 24}}},
      {"a few", web, "stockOut: pool/b, " + scale_web(2, "3m30s"), {{"a", 2}}},
      {"one zone is out", web, "{stockOut: pool/b, zone: z0}, " + scale_web(24, "2m30s"), {{"b", 24}}, {}, 0},
      {"and they return", web, kShortageAndReturn, {{"b", 24}}},
  });
}

TEST(Order, TakesTheFirstStepThatWorks) {
  const std::string web = pools_a_and_b(2, 6) + pool_of_fours("other", 1, 1) + b_before_a(0).yaml();
  check_weights_cases({
      {"room in the heaviest term", web, scale_web(8, "1s"), {{"b", 8}}},
      {"a lighter term's minimum", web, scale_web(16, "1s"), {{"a", 8}, {"b", 8}}},
      {"a new node in the heaviest", web, scale_web(32, "5m"), {{"a", 8}, {"b", 24}}},
      {"a new node in a lighter one", web, scale_web(40, "5m"), {{"a", 16}, {"b", 24}}},
      {"a node of no term", web, scale_web(50, "5m"), {{"a", 24}, {"b", 24}, {"other", 2}}},
      {"at once when a request fails", web, "stockOut: pool/b, " + scale_web(24, "2m30s"), {{"a", 16}, {"b", 8}}},
      {"scale-in frees whole nodes",
       web,
       scale_web(50, "5m") + scale_web(20, "30m"),
       {{"a", 8}, {"b", 12}},
       {{{"a", 2}, {"b", 3}, {"other", 1}}},
       0},
  });
}

TEST(Ratio, KeepsATemplatesDeletionCostAndIsRestoredByMoves) {
  for (const int cost : {0, 7}) {
    const std::string annotation = fmt::format("controller.kubernetes.io/pod-deletion-cost: '{}'", cost);
    Trial trial(pools_a_and_b() + annotated(one_to_two(24), annotation).yaml() +
                yaml::scenario("wait: 5m, " + scale_web(6, "1h")));
    EXPECT_EQ(trial.run(), "");
    EXPECT_EQ(pods_by(trial.cluster()), (Counts{{"a", 2}, {"b", 4}}));
    trial.cluster().pods().for_each([&](PodId, const Pod& pod) { EXPECT_EQ(pod.deletion_cost, cost); });
  }
}

TEST(Return, KeepsToItsLimits) {
  const std::string pools = pools_a_and_b();
  const std::string lone = "stockOut: pool/b, wait: 10m, restock: pool/b, wait: 2h";
  const std::string pinned = "cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'";
  check_weights_cases({
      {"all return", pools + b_before_a(0).yaml(), kShortageAndReturn, {{"b", 24}}, {{{"b", 6}}}, 24},
      {"the minimum stays in use",
       pools_a_and_b(2) + b_before_a(0).yaml(),
       kShortageAndReturn,
       {{"a", 8}, {"b", 16}},
       {{{"a", 2}, {"b", 4}}}},
      {"a budget with nothing to spare",
       pools + b_before_a(0).yaml() + yaml::budget("web", "maxUnavailable: 0"),
       kShortageAndReturn,
       {{"a", 24}},
       {{{"a", 6}}},
       0},
      {"safe-to-evict", pools + annotated(b_before_a(0), pinned).yaml(), kShortageAndReturn, {{"a", 24}}, {}, 0},
      {"do-not-disrupt",
       pools + annotated(b_before_a(0), "karpenter.sh/do-not-disrupt: 'true'").yaml(),
       kShortageAndReturn,
       {{"a", 24}},
       {},
       0},
      {"the last ready pod", pools + b_before_a(1).yaml(), lone, {{"a", 1}}, {{{"a", 1}}}, 0},
      {"unless allowed",
       pools + annotated(b_before_a(1), "stowage.dev/move-last-pod: 'true'").yaml(),
       lone,
       {{"b", 1}},
       {{{"b", 1}}},
       1},
  });
}

TEST(Return, BringsTheNodeFirstAndMovesAFewAtATime) {
  const WeightedApp app = annotated(b_before_a(0), "stowage.dev/max-moving: '3', stowage.dev/start-time: 40s");
  Trial trial(pools_a_and_b() + app.yaml() + yaml::scenario(kShortageOfB + "restock: pool/b"));
  trial.run();
  int fewest_ready = 24;
  int most_waiting = 0;
  trial.simulation.on_settled([&] {
    int ready = 0;
    trial.cluster().pods().for_each([&](PodId, const Pod& pod) { ready += pod.is_ready() && pod.is_active() ? 1 : 0; });
    fewest_ready = std::min(fewest_ready, ready);
    most_waiting = std::max(most_waiting, pods_by(trial.cluster())[""]);
  });
  trial.simulation.run_until(trial.cluster().now() + 2h);
  EXPECT_EQ(pods_by(trial.cluster()), (Counts{{"b", 24}}));
  EXPECT_EQ(fewest_ready, 21);
  EXPECT_EQ(most_waiting, 0);
}

TEST(Return, ProbesALongShortageWithBackoff) {
  Trial trial(pools_a_and_b() + b_before_a(0).yaml() + yaml::scenario(kShortageOfB + "wait: 10h"));
  trial.run();
  const int probes = count_events(trial.cluster(), "WeightsScaleUp");
  EXPECT_GE(probes, 15);
  EXPECT_LE(probes, 35);
  EXPECT_EQ(count_events(trial.cluster(), "WeightsMove"), 0);
}

TEST(Return, WaitsForAReplicaSetToFinishItsScaleIn) {
  Trial trial(pools_a_and_b() + one_to_two(6).yaml());
  ASSERT_EQ(trial.run(), "");
  Cluster& cluster = trial.cluster();
  const std::vector<PodId> pods = cluster.pods().ids();
  const Pod& pod = cluster[*std::ranges::find_if(pods, [&](PodId id) { return cluster[id].is_weighted(); })];
  const weights::WeightedPodSet pod_set(pod.owner, *pod.cls);
  const auto why_it_stays = [&] { return weights::why_pod_set_stays(cluster, pod_set, {cluster, pod_set}); };
  EXPECT_EQ(why_it_stays(), "");
  cluster.update(pod.owner, [](Workload& replica_set) { replica_set.replicas = 3; });
  EXPECT_EQ(why_it_stays(), "a scale-in is under way");
}

TEST(Return, DoesNotFollowCapacityThatFlaps) {
  constexpr int kFlaps = 24;
  std::string steps = kShortageOfB;
  for (int flap = 0; flap < kFlaps; ++flap) {
    steps += "restock: pool/b, wait: 25m, stockOut: pool/b, reclaim: pool/b, wait: 5m, ";
  }
  Trial trial(pools_a_and_b() + b_before_a(0).yaml() + yaml::scenario(steps));
  trial.run();
  EXPECT_EQ(pods_by(trial.cluster()), (Counts{{"a", 24}}));
  EXPECT_LE(count_events(trial.cluster(), "WeightsMove"), 3 * 24) << "of " << kFlaps * 24 << " for every flap";
}

}  // namespace
}  // namespace stowage::test
