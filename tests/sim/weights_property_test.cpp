#include <fmt/core.h>
#include <gtest/gtest.h>

#include <array>

#include "sim/invariants.h"
#include "sim/random_scenario.h"
#include "sim/trial.h"
#include "sim/weighted.h"
#include "support/manifests.h"

namespace stowage::test {
namespace {

const std::array<std::string, 3> kWeightedPools{"p0", "p1", "p2"};

// Pools that are large enough for every app, so that the ratio or order can always be reached in the end.
struct WeightedWorld {
  explicit WeightedWorld(uint64_t seed);

  std::vector<WeightedApp> apps;
  Counts minimums;
  std::string text;
};

WeightedApp random_weighted_app(Random& random, int number, const std::string& mode) {
  WeightedApp app{.name = fmt::format("w{}", number), .replicas = random.between(2, 8), .mode = mode};
  app.cpu = fmt::format("{}m", 100 * random.between(2, 9));
  const int terms = random.between(2, 3);
  for (int term = 0, weight = 0; term < terms; ++term) {
    weight += random.between(mode == "order" ? 1 : std::max(1 - weight, 0), 3);
    app.weights.emplace_back(kWeightedPools[term], weight);
  }
  if (terms == 2 && random.chance(0.5)) {
    app.node_affinity =
        "requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: "
        "[{key: stowage.dev/pool, operator: NotIn, values: [p2]}]}]}";
  }
  if (random.chance(0.2)) {
    app.affinity = fmt::format(
        "podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [{{topologyKey: kubernetes.io/hostname, "
        "labelSelector: {{matchLabels: {{app: {}}}}}}}]}}",
        app.name);
  }
  if (random.chance(0.3)) app.annotations = "stowage.dev/max-wait: 90s, stowage.dev/start-time: 45s";
  return app;
}

std::string random_weighted_step(Random& random, int apps) {
  constexpr std::array<std::string_view, 6> kVerbs{"stockOut", "stockOut", "restock", "reclaim", "reclaim", "drain"};
  const int app = random.between(0, apps - 1);
  const int choice = random.between(0, 9);
  if (choice < 4) return fmt::format("{{scale: deploy/w{}, replicas: {}}}", app, random.between(2, 16));
  if (choice < 5) return fmt::format("restart: deploy/w{}", app);
  const std::string_view verb = random.pick(kVerbs);
  return fmt::format("{}: pool/{}", verb, random.pick(kWeightedPools));
}

WeightedWorld::WeightedWorld(uint64_t seed) {
  constexpr std::array<std::string_view, 5> kWaits{"0s", "20s", "70s", "6m", "25m"};
  constexpr std::array<std::string_view, 2> kBudgets{"maxUnavailable: 1", "minAvailable: 50%"};
  Random random(seed, "weights");
  for (const std::string& pool : kWeightedPools) {
    const int zones = random.between(1, 2);
    const int min = random.between(0, 1);
    minimums[pool] = zones * min;
    text += pool_of_fours(
        pool, min, 60,
        fmt::format("zones: [{}], provisionTime: {}s", zones == 1 ? "z0" : "z0, z1", random.between(20, 150)));
  }
  const std::string mode = random.chance(0.5) ? "ratio" : "order";
  for (int count = random.between(1, 2); count > 0; --count) {
    apps.push_back(random_weighted_app(random, static_cast<int>(apps.size()), mode));
    text += apps.back().yaml();
    if (random.chance(0.5)) text += yaml::budget(apps.back().name, random.pick(kBudgets));
  }
  std::string steps;
  for (int count = random.between(4, 12); count > 0; --count) {
    steps += fmt::format("wait: {}, ", random.pick(kWaits));
    steps += random_weighted_step(random, static_cast<int>(apps.size())) + ", ";
  }
  for (const std::string& pool : kWeightedPools) steps += fmt::format("restock: pool/{0}, uncordon: pool/{0}, ", pool);
  text += yaml::scenario(steps);
}

void expect_filters_held(const Cluster& cluster, const WeightedApp& app) {
  if (!app.node_affinity.empty()) {
    EXPECT_EQ(pods_by(cluster, app.name)["p2"], 0);
  }
  if (app.affinity.empty()) return;
  for (const auto& [node, pods] : pods_by(cluster, app.name, "kubernetes.io/hostname")) {
    EXPECT_TRUE(node.empty() || pods == 1) << node;
  }
}

void expect_ratio_reached(const Cluster& cluster, const WeightedApp& app) {
  const int replicas = cluster[cluster.find_workload(WorkloadKind::kDeployment, Symbol("default"), app.name)].replicas;
  int total_weight = 0;
  for (const auto& term : app.weights) total_weight += term.second;
  Counts pods = pods_by(cluster, app.name);
  int in_terms = 0;
  for (const auto& [pool, weight] : app.weights) {
    EXPECT_LT(std::abs(pods[pool] * total_weight - replicas * weight), total_weight)
        << app.name << " has " << pods[pool] << " of " << replicas << " pods in " << pool;
    in_terms += pods[pool];
  }
  EXPECT_EQ(in_terms, replicas) << app.name;
}

// Only a pool that comes first for some app is above its minimum, and no pod is outside its terms.
void expect_orders_reached(const Cluster& cluster, const WeightedWorld& input) {
  Counts above = nodes_by_pool(cluster);
  for (const auto& [pool, min] : input.minimums) above[pool] -= min;
  for (const WeightedApp& app : input.apps) {
    Counts pods = pods_by(cluster, app.name);
    for (const auto& term : app.weights) pods.erase(term.first);
    EXPECT_EQ(pods, Counts{}) << app.name;
    above.erase(app.weights.back().first);
  }
  for (const auto& [pool, nodes] : above) EXPECT_EQ(nodes, 0) << pool << " is above its minimum";
}

// Returns the moves that it saw.
int check_weighted_input(uint64_t seed, const sim::WriterFaults& faults) {
  const WeightedWorld input(seed);
  SCOPED_TRACE(fmt::format("seed {}\n{}", seed, input.text));
  Trial trial(input.text, seed);
  const Cluster& cluster = trial.cluster();
  Invariants invariants(trial.simulation);
  invariants.also_check([&] {
    for (const WeightedApp& app : input.apps) expect_filters_held(cluster, app);
  });
  trial.simulation.set_faults(faults);
  trial.run();

  trial.simulation.set_faults({});
  const Instant calm = cluster.now() + 6h;
  trial.simulation.run_until(calm + 30h);
  EXPECT_EQ(invariants.violations(), "");
  EXPECT_TRUE(invariants.last_churn() < calm) << "nodes or pods still come and go";
  if (input.apps.front().mode == "order") {
    expect_orders_reached(cluster, input);
  } else {
    for (const WeightedApp& app : input.apps) expect_ratio_reached(cluster, app);
  }
  return count_events(cluster, "WeightsMove");
}

TEST(RandomWeights, BreakNothingAreReachedAndComeToRest) {
  int moves = 0;
  for (uint64_t seed = 1; seed <= scenario_seeds(); ++seed) moves += check_weighted_input(seed, {});
  EXPECT_GT(moves, 0);
}

TEST(RandomWeights, DoSoThroughAFaultyPortToo) {
  int moves = 0;
  for (uint64_t seed = 1; seed <= scenario_seeds(); ++seed) moves += check_weighted_input(seed, kRoughPort);
  EXPECT_GT(moves, 0);
}

}  // namespace
}  // namespace stowage::test
