#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/random.h"
#include "codec/encode/encode.h"
#include "sim/explain_pending.h"
#include "sim/explain_pod.h"
#include "sim/trial.h"
#include "support/manifests.h"
#include "support/seeds.h"

namespace stowage::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

enum class GangKind : uint8_t { kKubernetes, kCoscheduling, kVolcano, kVolcanoJob };
constexpr GangKind kGangKinds[] = {GangKind::kKubernetes, GangKind::kCoscheduling, GangKind::kVolcano,
                                   GangKind::kVolcanoJob};

std::string gang_pod_template(std::string_view metadata, std::string_view spec, int cpu, std::string_view run_time) {
  return fmt::format(
      "template: {{metadata: {{annotations: {{stowage.dev/run-time: {}, {}}}, spec: {{restartPolicy: Never, "
      "containers: [{{name: c, image: i, resources: {{limits: {{cpu: {}}}}}}}], {}}}}}",
      run_time, metadata.empty() ? "}" : metadata, cpu, spec);
}

std::string volcano_job(std::string_view name, std::string_view spec) {
  return fmt::format(
      "{{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {{name: {}}}, spec: {{{}}}}}\n---\n", name, spec);
}

// A Job of `pods` pods, of which `least` must start together.
std::string gang_of(GangKind kind, std::string_view name, int pods, int least, int cpu = 2,
                    std::string_view run_time = "10h") {
  if (kind == GangKind::kVolcanoJob) {
    return volcano_job(name, fmt::format("minAvailable: {}, tasks: [{{name: w, replicas: {}, {}}}]", least, pods,
                                         gang_pod_template("", "", cpu, run_time)));
  }
  const char* version = "scheduling.volcano.sh/v1beta1";
  std::string group = fmt::format("minMember: {}", least);
  std::string metadata = fmt::format("scheduling.k8s.io/group-name: {}}}", name);
  std::string spec = "schedulerName: volcano";
  if (kind == GangKind::kKubernetes) {
    version = "scheduling.k8s.io/v1alpha2";
    group = fmt::format("schedulingPolicy: {{gang: {{minCount: {}}}}}", least);
    metadata = "";
    spec = fmt::format("schedulingGroup: {{podGroupName: {}}}", name);
  } else if (kind == GangKind::kCoscheduling) {
    version = "scheduling.x-k8s.io/v1alpha1";
    metadata = fmt::format("}}, labels: {{scheduling.x-k8s.io/pod-group: {}}}", name);
    spec = "";
  }
  return fmt::format(
      "{{apiVersion: {0}, kind: PodGroup, metadata: {{name: {1}}}, spec: {{{2}}}}}\n---\n"
      "{{apiVersion: batch/v1, kind: Job, metadata: {{name: {1}}}, spec: {{parallelism: {3}, completions: {3}, "
      "{4}}}}}\n---\n",
      version, name, group, pods, gang_pod_template(metadata, spec, cpu, run_time));
}

std::string gang_pool(int least, int most) {
  return yaml::pool("p", fmt::format("allocatable: {{cpu: 2, memory: 8Gi, pods: 110}}, zones: [a], minNodes: {}, "
                                     "maxNodes: {}",
                                     least, most));
}

std::string volcano_config(std::string_view actions) {
  return fmt::format(
      "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: volcano-scheduler-configmap, namespace: volcano-system}}, "
      "data: {{volcano-scheduler.conf: \"actions: '{}'\\ntiers:\\n- plugins:\\n  - name: overcommit\\n\"}}}}\n---\n",
      actions);
}

int bound_members(const Cluster& cluster, std::string_view job = "") {
  int bound = 0;
  cluster.pods().for_each([&](PodId, const Pod& pod) {
    bound += pod.is_bound() && (job.empty() || cluster[pod.owner].meta.name == job) ? 1 : 0;
  });
  return bound;
}

TEST(Gang, StartsWholeOrNotAtAll) {
  struct Case {
    const char* name;
    int pods, least, min_nodes, max_nodes;
    int want_bound;
  };
  const Case cases[] = {
      {"all fit", 3, 3, 3, 3, 3},
      {"one too many", 3, 3, 2, 2, 0},
      {"the minimum is enough", 3, 2, 2, 2, 2},
      {"the pool grows from nothing", 3, 3, 0, 3, 3},
      {"the pool grows beside idle nodes", 3, 3, 2, 5, 3},
  };
  for (const GangKind kind : kGangKinds) {
    for (const Case& c : cases) {
      SCOPED_TRACE(fmt::format("{}, kind {}", c.name, static_cast<int>(kind)));
      Trial trial(gang_pool(c.min_nodes, c.max_nodes) + gang_of(kind, "g", c.pods, c.least));
      trial.run(5min);
      EXPECT_EQ(trial.cluster().pods().size(), c.pods);
      EXPECT_EQ(bound_members(trial.cluster()), c.want_bound);
    }
  }
}

TEST(Gang, GetsNodesOnlyWhereItsPodsAreMarkedUnschedulable) {
  struct Case {
    const char* name;
    std::string input;
    int want_nodes;
    int want_bound;
    const char* reason;
  };
  const std::string job = gang_of(GangKind::kVolcanoJob, "g", 3, 3);
  const Case cases[] = {
      {"the autoscaler knows no PodGroups", gang_pool(0, 2) + gang_of(GangKind::kKubernetes, "g", 3, 3), 2, 0,
       "minCount (3) cannot be satisfied: 2 scheduled"},
      {"kube-scheduler holds too few pods", gang_pool(0, 5) + gang_of(GangKind::kKubernetes, "g", 2, 3), 0, 0,
       "PodGroup g has 2 pods, and its minCount is 3"},
      {"Coscheduling marks too few pods", gang_pool(0, 5) + gang_of(GangKind::kCoscheduling, "g", 2, 3), 2, 0,
       "cannot find enough sibling pods"},
      {"no pool could hold a Volcano Job", gang_pool(0, 2) + job, 0, 0,
       "needs 6 cpu, and even at its largest the cluster has room for 4"},
      {"enqueue counts the nodes that exist", gang_pool(1, 5) + job + volcano_config("enqueue, allocate"), 1, 0,
       "the nodes that exist have room for 2400m"},
      {"without enqueue any Job gets nodes", gang_pool(0, 2) + job + volcano_config("allocate"), 2, 0,
       "pod group is not ready, 3 Pending, 3 minAvailable"},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    Trial trial(c.input);
    trial.run(5min);
    const Cluster& cluster = trial.cluster();
    EXPECT_EQ(cluster.nodes().size(), c.want_nodes);
    EXPECT_EQ(bound_members(cluster), c.want_bound);
    EXPECT_THAT(sim::why_pending(cluster, cluster[cluster.pods().ids().front()]), HasSubstr(c.reason));
    EXPECT_TRUE(trial.simulation.run_until_quiet());
  }
}

TEST(Gang, IsExplainedByTheMemberInTheWay) {
  for (const GangKind kind : kGangKinds) {
    SCOPED_TRACE(static_cast<int>(kind));
    Diagnostics diagnostics;
    sim::SimulationInput input(
        sim::SimulationInput::Text{gang_pool(2, 2) + gang_of(kind, "g", 4, 4) + volcano_config("allocate")}, {},
        diagnostics);
    const sim::PodExplanation answer = sim::ask_about_pod(input, {}, {Symbol("Job"), Symbol("default"), "g"});
    EXPECT_TRUE(answer.scheduler.node.empty());
    EXPECT_THAT(answer.scheduler.holdup, HasSubstr("2 of the 4 pods"));
    EXPECT_THAT(answer.scheduler.message, HasSubstr("2 Insufficient cpu"));
    EXPECT_THAT(answer.scheduler.fixes, Contains(HasSubstr(" g to 2, and that many start")));
    ASSERT_TRUE(answer.autoscaler);
    EXPECT_THAT(answer.autoscaler->fixes, Contains("raise maxNodes of pool p to 4, and the gang fits"));
  }
}

TEST(Gang, WaitsOnAfterItsOutputIsFedBack) {
  for (const GangKind kind : kGangKinds) {
    SCOPED_TRACE(static_cast<int>(kind));
    Trial first(gang_pool(3, 3) + gang_of(kind, "a", 2, 2, 2, "10m") + gang_of(kind, "b", 2, 2));
    first.run(1min);
    std::string text;
    codec::write_cluster(first.cluster(), yamljson::ListFormat::kYaml, [&](std::string_view part) { text += part; });
    Trial second(text);
    second.run(1min);
    EXPECT_EQ(second.cluster().pods().size(), 4);
    EXPECT_EQ(second.cluster().all<PodGroup>().size(), 2);
    EXPECT_EQ(bound_members(second.cluster(), "b"), 0);
    second.simulation.run_until(second.cluster().now() + 10min);
    EXPECT_EQ(bound_members(second.cluster(), "b"), 2);
  }
}

TEST(VolcanoJob, EndsByItsTasks) {
  struct Case {
    const char* name;
    const char* of_job;
    const char* of_launcher;
    const char* want_phase;
    size_t want_pods;
  };
  const Case cases[] = {
      {"runs while a task does", "", "", "Running", 3},
      {"completes with its launcher", "", "policies: [{event: TaskCompleted, action: CompleteJob}],", "Completed", 1},
      {"completes at minSuccess", "minSuccess: 1,", "", "Completed", 1},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    Trial trial(
        gang_pool(2, 2) +
        volcano_job(
            "j", fmt::format("{} tasks: [{{name: l, replicas: 1, {} {}}}, {{name: w, replicas: 2, {}}}]", c.of_job,
                             c.of_launcher, gang_pod_template("", "", 1, "1m"), gang_pod_template("", "", 1, "10h"))));
    trial.run(5min);
    const Cluster& cluster = trial.cluster();
    EXPECT_EQ(cluster[cluster.all<Workload>().ids().front()].status.phase.view(), c.want_phase);
    EXPECT_EQ(cluster.pods().size(), c.want_pods);
    EXPECT_TRUE(cluster.find<Pod>(Symbol("default"), "j-l-0"));
  }
}

TEST(VolcanoJob, RemakesADeletedPodAndTakesItsPodGroupWithIt) {
  Trial trial(
      gang_pool(2, 2) + gang_of(GangKind::kVolcanoJob, "j", 2, 2) +
      yaml::scenario("wait: 1m, delete: pod/j-w-1, wait: 1m, "
                     "expect: {pods: volcano.sh/job-name=j, phase: Running, count: 2}, delete: vcjob/j, wait: 1m"));
  EXPECT_EQ(trial.run(), "");
  EXPECT_TRUE(trial.cluster().pods().empty());
  EXPECT_TRUE(trial.cluster().all<PodGroup>().empty());
}

TEST(VolcanoJob, AndAJobMayHaveOneName) {
  const std::string both = gang_pool(2, 2) + gang_of(GangKind::kVolcanoJob, "j", 2, 2, 1) +
                           yaml::workload("Job", "j", "", "100m", "restartPolicy: Never");
  for (const auto& [deleted, left] : {std::pair("vcjob/j", 1U), {"jobs.batch.volcano.sh/j", 1U}, {"job/j", 2U}}) {
    Trial first(both);
    first.run(10s);
    ASSERT_EQ(first.cluster().pods().size(), 3U);
    std::string dump;
    codec::write_cluster(first.cluster(), yamljson::ListFormat::kYaml, [&](std::string_view part) { dump += part; });
    Trial second(dump + "---\n" + yaml::scenario(fmt::format("delete: {}, wait: 35s", deleted)));
    EXPECT_EQ(second.cluster()[second.cluster().all<PodGroup>().ids().at(0)].job, "j");
    EXPECT_EQ(second.run(), "");
    EXPECT_EQ(second.cluster().pods().size(), left) << deleted;
  }
}

TEST(VolcanoJob, IsAGangInADumpWithoutPodGroups) {
  Trial first(gang_pool(2, 2) + gang_of(GangKind::kVolcanoJob, "j", 3, 3) + volcano_config("allocate"));
  first.run(1min);
  for (const PodGroupId id : first.cluster().all<PodGroup>().ids()) first.cluster().remove(id);
  std::string text;
  codec::write_cluster(first.cluster(), yamljson::ListFormat::kYaml, [&](std::string_view part) { text += part; });
  Diagnostics diagnostics;
  sim::SimulationInput input(sim::SimulationInput::Text{text}, {}, diagnostics);
  EXPECT_THAT(text_of(diagnostics), testing::Not(HasSubstr("one by one")));
  const sim::PodExplanation answer = sim::ask_about_pod(input, {}, {Symbol("Pod"), Symbol("default"), "j-w-0"});
  EXPECT_TRUE(answer.scheduler.node.empty());
  EXPECT_THAT(answer.scheduler.holdup, HasSubstr("2 of the 3 pods"));
}

TEST(Gang, BadOrUnmodelledInputIsNamed) {
  const std::string task = "name: w, replicas: 1, " + gang_pod_template("", "", 1, "1m");
  const std::pair<std::string, const char*> cases[] = {
      {volcano_job("j", "minAvailable: 2, tasks: [{" + task + "}]"),
       "spec.minAvailable: job 'minAvailable' should not"},
      {volcano_job("j", "tasks: []"), "spec.tasks: No task specified"},
      {volcano_job("j", "tasks: [{replicas: 1, template: {spec: {containers: []}}}]"),
       "spec.tasks[0].template.spec.containers: Required value"},
      {volcano_job("j", "policies: [{event: PodEvicted, action: RestartJob}], tasks: [{" + task + "}]"),
       "only CompleteJob is modelled"},
      {volcano_job("j", "tasks: [{" + task + "}]"), "the input lacks Volcano's configuration"},
      {"{apiVersion: scheduling.k8s.io/v1alpha2, kind: PodGroup, metadata: {name: g}, spec: {}}",
       "must have exactly one of basic and gang"},
      {"{apiVersion: scheduling.k8s.io/v1alpha1, kind: Workload, metadata: {name: w}, "
       "spec: {podGroups: [{name: g, policy: {gang: {minCount: 2}}}]}}",
       "the gangs of Kubernetes 1.35"},
      {yaml::deployment("web", 1, "1", "schedulingGroup: {name: g}"), "schedulingGroup.name"},
      {yaml::deployment("web", 1, "1", "schedulingGroup: {podGroupName: g}"),
       "lacks the PodGroup.scheduling.k8s.io default/g"},
  };
  for (const auto& [text, wanted] : cases) {
    Diagnostics diagnostics;
    const sim::SimulationInput input(sim::SimulationInput::Text{text}, {}, diagnostics);
    EXPECT_THAT(text_of(diagnostics), HasSubstr(wanted));
  }
}

// Gangs that each fit the pool alone compete for it.
TEST(GangProperty, EachIsBoundWholeAndAllRunInTheEnd) {
  for (uint64_t seed = 1; seed <= seeds_to_try(20); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed, "gangs");
    const auto up_to = [&](int most) { return 1 + static_cast<int>(random.next() % most); };
    std::string text = gang_pool(up_to(4) - 1, 4);
    std::vector<int> sizes;
    for (int i = up_to(5); i > 0; --i) {
      const int pods = sizes.emplace_back(up_to(4));
      const GangKind kind = kGangKinds[up_to(4) - 1];
      const int cpu = up_to(2);
      text += gang_of(kind, fmt::format("g{}", sizes.size() - 1), pods, pods, cpu, fmt::format("{}m", up_to(20)));
    }
    Trial trial(text, seed);
    std::vector<int> first_bound(sizes.size());
    trial.simulation.on_settled([&] {
      for (size_t i = 0; i < sizes.size(); ++i) {
        if (first_bound[i] == 0) first_bound[i] = bound_members(trial.cluster(), fmt::format("g{}", i));
      }
    });
    ASSERT_TRUE(trial.simulation.run_until_quiet());
    EXPECT_EQ(first_bound, sizes);
    trial.cluster().pods().for_each(
        [](PodId, const Pod& pod) { EXPECT_EQ(pod.phase, PodPhase::kSucceeded) << pod.name; });
  }
}

}  // namespace
}  // namespace stowage::test
