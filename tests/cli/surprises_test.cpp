#include <fmt/core.h>

#include "cli/run_stowage.h"
#include "support/manifests.h"

// Where an answer would mislead without one more word, or one more rule.
namespace stowage::test {
namespace {

std::string bare_pod(std::string_view name, std::string_view spec, std::string_view metadata = "",
                     std::string_view rest = "") {
  return fmt::format(
      "{{apiVersion: v1, kind: Pod, metadata: {{name: {}, {}}}, spec: {{containers: [{{name: main, image: nginx, "
      "resources: {{requests: {{cpu: '1'}}}}}}], {}}}, {}}}",
      name, metadata, spec, rest);
}

std::string dumped_pod(std::string_view spec, std::string_view metadata) {
  return bare_pod("web-1", fmt::format("nodeName: a, {}", spec),
                  fmt::format("uid: u1, creationTimestamp: '2025-01-01T00:00:00Z', {}", metadata),
                  "status: {phase: Running}") +
         "\n---\n";
}

std::string job_that_loses_its_node(std::string_view policy) {
  return yaml::pool("p", "allocatable: {cpu: 2, memory: 8Gi}, minNodes: 1") +
         yaml::workload("Job", "j", fmt::format("backoffLimit: 0, {}", policy), "1", "restartPolicy: Never") +
         yaml::scenario("wait: 10s, reclaim: pool/p, wait: 10m");
}

TEST(Surprises, AreNamed) {
  const std::string node = yaml::node("a");
  const std::string disk =
      "volumes: [{name: d, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], storageClassName: "
      "disks, "
      "resources: {requests: {storage: 1Gi}}}}}}]";
  const std::string disks =
      "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: disks}, provisioner: example.com/disks, "
      "volumeBindingMode: WaitForFirstConsumer}\n---\n";
  const std::string two_disks_a_node =
      "{apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: a}, spec: {drivers: [{name: example.com/disks, "
      "nodeID: a, allocatable: {count: 2}}]}}\n---\n";
  const std::string misspelt_term =
      "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: "
      "{matchExpressions: [{key: pool, operator: In, values: [sopt]}]}}]}}";
  const std::string gpu_pod =
      "{apiVersion: v1, kind: Pod, metadata: {name: g}, spec: {containers: [{name: main, image: cuda, resources: "
      "{limits: {nvidia.com/gpu: 1}}}]}}";
  const std::string no_pods =
      "{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {pods: '0'}}}\n---\n";
  const struct {
    const char* command;
    std::string input;
    const char* want;
  } cases[] = {
      {"simulate", "# nothing\n", "there is no object in it"},
      {"simulate", node + dumped_pod("", "labels: {app: web, pod-template-hash: h}") + yaml::deployment("web", 1, "2"),
       "so no rollout starts"},
      {"simulate --now 2026-01-01T00:00:00Z --for 1h -o csv", node + dumped_pod("restartPolicy: Never", ""),
       "web-1,a,Running"},
      {"explain deployment web", node + yaml::deployment("web", 1, "9", "nodeName: a"), "fails there (OutOfcpu"},
      {"explain pod g", node + bare_pod("g", "schedulingGates: [{name: wait}]"), "is held at a scheduling gate"},
      {"explain pod d", node + disks + bare_pod("d", disk), "would go to a"},
      {"simulate", yaml::pool("p", "machineType: n1-standard-4, gpus: 1") + gpu_pod, "1 running"},
      {"simulate",
       yaml::node("a", "2", "stowage.dev/pool: p") + two_disks_a_node + disks + yaml::deployment("db", 6, "10m", disk),
       "Pool p  3 nodes"},
      {"simulate", yaml::pool("p", "machineType: e2-medium, provisionTime: 20m") + yaml::deployment("web", 1, "100m"),
       "raise --max-node-provision-time"},
      {"simulate", job_that_loses_its_node(""), "BackoffLimitExceeded"},
      {"simulate",
       job_that_loses_its_node(
           "podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}"),
       "1 pod finished"},
      {"simulate", node + no_pods + yaml::scenario("apply: " + bare_pod("late", "")), "exceeded quota"},
      {"simulate",
       node + yaml::workload("Deployment", "web", "replicas: 2", "1m", misspelt_term, "stowage.dev/weights: ratio"),
       "its ratio does not hold at the end: pool=sopt has no room"},
  };
  for (const auto& c : cases) {
    const CliRun run = run_stowage(c.command, c.input);
    EXPECT_TRUE(mentions(run.out + run.err, c.want));
  }
}

}  // namespace
}  // namespace stowage::test
