#include "sim/random_scenario.h"

#include <fmt/core.h>

#include <array>

#include "support/manifests.h"
#include "support/seeds.h"

namespace stowage::test {
namespace {

constexpr int kRandomPools = 2;
constexpr int kRandomApps = 4;

std::string random_pool_yaml(Random& random, int number) {
  const int cpu = random.between(2, 4);
  const int min = random.between(0, 1);
  const int max = random.between(2, 4);
  const std::string limits = random.chance(0.5) ? fmt::format("minNodes: {}, maxNodes: {}", min, max)
                                                : fmt::format("totalMinNodes: {}, totalMaxNodes: {}", min, max + 1);
  return yaml::pool(
      fmt::format("p{}", number),
      fmt::format("allocatable: {{cpu: {}, memory: 8Gi, pods: 8}}, zones: [z0, z1], provisionTime: {}s, {}", cpu,
                  random.between(20, 180), limits));
}

std::string random_app_yaml(Random& random, int number) {
  const std::string name = fmt::format("w{}", number);
  const std::string own = fmt::format("labelSelector: {{matchLabels: {{app: {}}}}}", name);
  const std::array<std::string, 6> rules{
      "",
      "terminationGracePeriodSeconds: 0",
      "priorityClassName: high",
      "nodeSelector: {stowage.dev/pool: p1}",
      "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: "
      "kubernetes.io/hostname, " +
          own + "}]}}",
      "topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: "
      "DoNotSchedule, " +
          own + "}]"};
  constexpr std::array<std::string_view, 3> kBudgets{"maxUnavailable: 1", "minAvailable: 2", "minAvailable: 50%"};
  const int replicas = random.between(0, 6);
  const std::string cpu = fmt::format("{}m", 100 * random.between(1, 12));
  const std::string app = yaml::deployment(name, replicas, cpu, random.pick(rules));
  return random.chance(0.6) ? app + yaml::budget(name, random.pick(kBudgets)) : app;
}

std::string random_step_yaml(Random& random) {
  constexpr std::array<std::string_view, 8> kVerbs{"drain", "uncordon", "cordon",   "stop",
                                                   "start", "reclaim",  "stockOut", "restock"};
  const int app = random.between(0, kRandomApps - 1);
  const int place = random.between(0, 1);
  const int choice = random.between(0, 9);
  if (choice < 5) return fmt::format("{{scale: deployment/w{}, replicas: {}}}", app, random.between(0, 12));
  if (choice < 6) return fmt::format("restart: deployment/w{}", app);
  const std::string_view verb = random.pick(kVerbs);
  return fmt::format("{}: {}{}", verb, random.chance(0.5) ? "pool/p" : "zone/z", place);
}

}  // namespace

uint64_t scenario_seeds() { return seeds_to_try(25); }

std::string random_scenario(Random& random) {
  constexpr std::array<std::string_view, 5> kWaits{"0s", "15s", "70s", "5m", "14m"};
  std::string text =
      "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 100}\n---\n";
  for (int pool = 0; pool < kRandomPools; ++pool) text += random_pool_yaml(random, pool);
  for (int app = 0; app < kRandomApps; ++app) text += random_app_yaml(random, app);
  if (random.chance(0.5)) text += yaml::workload("DaemonSet", "agent", "", "100m");

  std::string steps;
  for (int count = random.between(4, 12); count > 0; --count) {
    steps += fmt::format("wait: {}, ", random.pick(kWaits));
    steps += random_step_yaml(random) + ", ";
  }
  steps += "start: zone/z0, start: zone/z1, ";
  for (int pool = 0; pool < kRandomPools; ++pool) {
    steps += fmt::format("restock: pool/p{0}, start: pool/p{0}, uncordon: pool/p{0}, ", pool);
  }
  return text + yaml::scenario(steps);
}

}  // namespace stowage::test
