#include <fmt/core.h>
#include <boost/json/parse.hpp>

#include <array>
#include <map>
#include <set>

#include "base/random.h"
#include "cli/run_stowage.h"
#include "support/manifests.h"
#include "support/seeds.h"

// What `explain` says of an input is what `simulate` then does with it.
namespace stowage::test {
namespace {

boost::json::value answer_of(const std::string& command, const std::string& input) {
  const CliRun run = run_stowage(command + " -o json", input);
  EXPECT_EQ(run.status, 0) << run.err;
  return boost::json::parse(run.out);
}

// The items of one kind in the List that `simulate` prints, by name.
std::map<std::string, boost::json::value> items_of_kind(const boost::json::value& list, const char* kind) {
  std::map<std::string, boost::json::value> items;
  for (const boost::json::value& item : list.at("items").as_array()) {
    if (item.at("kind") == kind) items[item.at("metadata").at("name").as_string().c_str()] = item;
  }
  return items;
}

std::string named_budget(std::string_view name, std::string_view app, std::string_view rule) {
  return fmt::format(
      "{{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {{name: {}}}, spec: {{selector: {{matchLabels: "
      "{{app: {}}}}}, {}}}}}\n---\n",
      name, app, rule);
}

// No machines at all, nodes of no pool, nodes whose pool is inferred, or a declared pool.
std::string random_machines(Random& random) {
  const int form = random.between(0, 3);
  if (form == 0) return {};
  if (form == 3) {
    return yaml::pool(
        "p", fmt::format("allocatable: {{cpu: 2, memory: 8Gi}}, zones: [z0, z1], initialNodes: {}, maxNodes: {}",
                         random.between(0, 2), random.between(2, 3)));
  }
  std::string nodes;
  for (int i = random.between(1, 4); i > 0; --i) {
    nodes +=
        yaml::node(fmt::format("n{}", i), "2",
                   fmt::format("topology.kubernetes.io/zone: z{}{}", i % 2, form == 2 ? ", stowage.dev/pool: p" : ""));
  }
  return nodes;
}

// Classes, volumes, and a claim named `data` that may or may not get one.
std::string random_storage(Random& random) {
  constexpr std::array<std::string_view, 8> kClaims{
      "storageClassName: ''",     "storageClassName: '', volumeName: disk0",
      "storageClassName: manual", "storageClassName: manual, volumeName: disk1",
      "storageClassName: late",   "storageClassName: early",
      "storageClassName: erly",   "volumeMode: Filesystem"};
  std::string text;
  if (random.chance(0.7)) {
    for (const auto& [name, mode] : {std::pair("late", "WaitForFirstConsumer"), std::pair("early", "Immediate")}) {
      text += fmt::format(
          "{{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {{name: {}}}, provisioner: disk.example.com, "
          "volumeBindingMode: {}}}\n---\n",
          name, mode);
    }
  }
  for (int i = 0; i < 2; ++i) {
    if (random.chance(0.25)) continue;
    text += fmt::format(
        "{{apiVersion: v1, kind: PersistentVolume, metadata: {{name: disk{}}}, spec: {{storageClassName: '{}', "
        "capacity: {{storage: 1Gi}}, accessModes: [ReadWriteOnce], local: {{path: /d}}, "
        "nodeAffinity: {{required: {{nodeSelectorTerms: [{{matchExpressions: [{{key: topology.kubernetes.io/zone, "
        "operator: In, values: [z{}]}}]}}]}}}}}}}}\n---\n",
        i, i == 0 ? "" : "manual", random.between(0, 2));
  }
  return text + fmt::format(
                    "{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: data}}, spec: {{accessModes: "
                    "[ReadWriteOnce], resources: {{requests: {{storage: 1Gi}}}}, {}}}}}\n---\n",
                    random.pick(kClaims));
}

std::string random_probe(Random& random, bool is_bare) {
  constexpr std::array<std::string_view, 4> kCpus{"100m", "900m", "1800m", "3"};
  std::string spec = random.chance(0.3) ? "nodeSelector: {topology.kubernetes.io/zone: z1}" : "priority: 0";
  if (random.chance(0.7)) spec += ", volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]";
  const std::string_view cpu = random.pick(kCpus);
  if (!is_bare) return yaml::deployment("probe", 1, cpu, spec);
  return fmt::format(
      "{{apiVersion: v1, kind: Pod, metadata: {{name: probe}}, spec: {{containers: [{{name: c, image: x, resources: "
      "{{requests: {{cpu: {}}}}}}}], {}}}}}\n---\n",
      cpu, spec);
}

std::string node_of_probe(const boost::json::value& list) {
  for (const auto& [name, pod] : items_of_kind(list, "Pod")) {
    const boost::json::value* node = pod.at("spec").as_object().if_contains("nodeName");
    if (name.starts_with("probe") && node != nullptr) return node->as_string().c_str();
  }
  return {};
}

// Returns which of the three verdicts it was.
std::string expect_pod_verdict_holds(const boost::json::value& answer, const std::string& node) {
  std::map<std::string, boost::json::value> totals;
  for (const boost::json::value& one : answer.at("nodes").as_array())
    totals[one.at("name").as_string().c_str()] = one.at("feasible").as_bool() ? one.at("total") : boost::json::value();
  if (const auto* best = answer.at("node").if_string()) {
    // A pod's name breaks ties, and a workload's next pod has none yet.
    EXPECT_TRUE(totals.contains(node) && totals[node] == totals[best->c_str()]) << "it went to \"" << node << '"';
    return "fits";
  }
  bool grows = false;
  if (const boost::json::value* scale_up = answer.as_object().if_contains("scaleUp")) {
    for (const boost::json::value& group : scale_up->at("groups").as_array())
      grows = grows || group.at("chosen").as_bool();
  }
  EXPECT_EQ(!node.empty(), grows);
  EXPECT_FALSE(totals.contains(node));
  return grows ? "waits for a node" : "stays Pending";
}

TEST(Agreement, APodEndsUpWhereExplainSays) {
  std::set<std::string> verdicts;
  for (uint64_t seed = 1; seed <= seeds_to_try(80); ++seed) {
    Random random(seed, "pod agreement");
    const bool is_bare = random.chance(0.5);
    std::string input = random_machines(random);
    input += random_storage(random);
    input += random_probe(random, is_bare);
    if (random.chance(0.3)) input += yaml::workload("DaemonSet", "agent", "", "300m");
    SCOPED_TRACE(fmt::format("seed {}\n{}", seed, input));
    const std::string flags = fmt::format(" --seed {}", seed);
    const boost::json::value answer =
        answer_of((is_bare ? "explain pod probe" : "explain deployment probe") + flags, input);
    verdicts.insert(expect_pod_verdict_holds(answer, node_of_probe(answer_of("simulate --for 5m" + flags, input))));
  }
  EXPECT_EQ(verdicts.size(), 3U);
}

std::string random_guarded_apps(Random& random) {
  constexpr std::array<std::string_view, 3> kRules{"maxUnavailable: 1", "maxUnavailable: 100%", "maxUnavailable: 0"};
  std::string text;
  for (const std::string name : {"web", "api"}) {
    const int budgets = random.between(0, 2);
    const bool is_safe = budgets != 1 && random.chance(0.3);
    const std::string replicas = fmt::format("replicas: {}", random.between(1, 3));
    const bool has_claim = random.chance(0.3);
    text += yaml::workload("Deployment", name, replicas, "200m",
                           has_claim ? "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]" : "",
                           is_safe ? "cluster-autoscaler.kubernetes.io/safe-to-evict: 'true'" : "");
    for (int i = 0; i < budgets; ++i) text += named_budget(fmt::format("{}{}", name, i), name, random.pick(kRules));
  }
  return text;
}

TEST(Agreement, TheNodesThatExplainCallsRemovableGo) {
  std::set<bool> outcomes;
  for (uint64_t seed = 1; seed <= seeds_to_try(60); ++seed) {
    Random random(seed, "node agreement");
    std::string input = random_machines(random);
    input += random_storage(random);
    input += random_guarded_apps(random);
    SCOPED_TRACE(fmt::format("seed {}\n{}", seed, input));
    const boost::json::value answer = answer_of(fmt::format("explain node --for 5m --seed {}", seed), input);
    const auto left = items_of_kind(answer_of(fmt::format("simulate --for 1h --seed {}", seed), input), "Node");
    int removable = 0;
    int removed = 0;
    for (const boost::json::value& node : answer.at("nodes").as_array()) {
      const bool has_gone = !left.contains(node.at("name").as_string().c_str());
      removed += has_gone ? 1 : 0;
      if (node.at("removable").as_bool()) {
        ++removable;
      } else if (node.at("detail").as_string().find("go first") == std::string::npos &&
                 node.at("reason") == "BlockedByPod") {
        EXPECT_FALSE(has_gone) << node.at("name").as_string().c_str();
      }
    }
    // Alike nodes may stand in for each other, and a budget that one pass uses up recovers for the next.
    EXPECT_GE(removed, removable);
    EXPECT_EQ(removed > 0, removable > 0);
    outcomes.insert(removed > 0);
  }
  EXPECT_EQ(outcomes.size(), 2U);
}

TEST(Agreement, NoNodeIsRemovableWhileScaleDownIsOff) {
  const std::string input = yaml::pool("p", "machineType: e2-standard-4, initialNodes: 1");
  for (const std::string flag : {"--autoscale=false", "--scale-down-enabled=false"}) {
    EXPECT_EQ(answer_of("explain node " + flag, input).at("nodes").at(0).at("removable"), false) << flag;
    EXPECT_TRUE(mentions(run_stowage("simulate --for 1h " + flag, input).out, "1 throughout"));
  }
}

TEST(Agreement, BothNameTheTwoBudgetsOfAPod) {
  const std::string input = yaml::pool("p", "machineType: e2-standard-4, initialNodes: 2") +
                            yaml::deployment("web", 4, "100m") + named_budget("chart", "web", "maxUnavailable: 2") +
                            named_budget("platform", "web", "minAvailable: 1");
  const CliRun explained = run_stowage("explain node --for 2m", input);
  EXPECT_TRUE(mentions(explained.out, "default/chart and default/platform"));
  EXPECT_TRUE(mentions(explained.out, "delete PodDisruptionBudget default/chart"));
  const CliRun simulated = run_stowage("simulate --for 1h", input);
  EXPECT_TRUE(mentions(simulated.err, "default/chart and default/platform"));
  EXPECT_FALSE(mentions(simulated.out, "began to remove"));
}

TEST(Agreement, BothTellOfADrainThatABudgetRefuses) {
  const std::string input = yaml::pool("p", "machineType: e2-standard-4, initialNodes: 2") +
                            yaml::budget("web", "maxUnavailable: 0") +
                            yaml::workload("Deployment", "web", "replicas: 4", "100m", "",
                                           "cluster-autoscaler.kubernetes.io/safe-to-evict: 'true'");
  EXPECT_TRUE(mentions(run_stowage("explain node --for 2m", input).out, "the drain will fail"));
  EXPECT_TRUE(mentions(run_stowage("simulate --for 20m", input).err, "failed to evict pod default/web"));
}

}  // namespace
}  // namespace stowage::test
