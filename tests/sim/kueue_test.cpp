#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/random.h"
#include "codec/encode/encode.h"
#include "model/well_known.h"
#include "sim/explain_pod.h"
#include "sim/trial.h"
#include "support/manifests.h"
#include "support/seeds.h"

namespace stowage::test {
namespace {

using testing::HasSubstr;

std::string kueue_object(std::string_view kind, std::string_view name, std::string_view rest) {
  return fmt::format("{{apiVersion: kueue.x-k8s.io/v1beta2, kind: {}, metadata: {{name: {}}}, {}}}\n---\n", kind, name,
                     rest);
}

std::string cpu_quota(std::string_view flavor, int cpu, std::string_view limits = "") {
  return fmt::format("{{name: {}, resources: [{{name: cpu, nominalQuota: {}, {}}}]}},", flavor, cpu, limits);
}

// A ClusterQueue, and a LocalQueue of the same name.
std::string queue_of(std::string_view name, std::string_view flavors, std::string_view spec = "") {
  return kueue_object("ClusterQueue", name,
                      fmt::format("spec: {{namespaceSelector: {{}}, resourceGroups: [{{coveredResources: [cpu], "
                                  "flavors: [{}]}}], {}}}",
                                  flavors, spec)) +
         kueue_object("LocalQueue", name, fmt::format("spec: {{clusterQueue: {}}}", name));
}

// Each pod takes one CPU. It does not say `suspend`, which Kueue's webhook sets.
std::string queued_job(std::string_view name, std::string_view queue, int pods, std::string_view labels = "",
                       std::string_view pod_spec = "", int minutes = 10) {
  return fmt::format(
      "{{apiVersion: batch/v1, kind: Job, metadata: {{name: {0}, labels: {{kueue.x-k8s.io/queue-name: {1}, {3}}}}}, "
      "spec: {{parallelism: {2}, completions: {2}, template: {{metadata: {{annotations: {{stowage.dev/run-time: "
      "{5}m}}}}, spec: {{restartPolicy: Never, containers: [{{name: c, image: i, resources: {{limits: {{cpu: 1}}}}}}], "
      "{4}}}}}}}}}\n---\n",
      name, queue, pods, labels, pod_spec, minutes);
}

const std::string kKueueBase =
    yaml::node("big", "64", "type: plain") + yaml::node("cheap", "64", "type: spot") +
    kueue_object("ResourceFlavor", "plain", "spec: {nodeLabels: {type: plain}}") +
    kueue_object("ResourceFlavor", "spot",
                 "spec: {nodeLabels: {type: spot}, tolerations: [{key: s, operator: Exists}]}") +
    kueue_object("WorkloadPriorityClass", "high", "value: 10");

// "a:big b:cheap ", for the Jobs that have a running pod.
std::string running_jobs(const Cluster& cluster) {
  std::set<std::string> jobs;
  cluster.pods().for_each([&](PodId, const Pod& pod) {
    if (pod.is_active()) jobs.insert(fmt::format("{}:{} ", cluster[pod.owner].meta.name.view(), pod.node_name.view()));
  });
  std::string text;
  for (const std::string& job : jobs) text += job;
  return text;
}

TEST(Kueue, AdmitsJobsByQuota) {
  struct Case {
    const char* name;
    std::string input;
    const char* running;
    const char* waiting;  // why the last Job that waits does
  };
  const std::string four = cpu_quota("plain", 4);
  const std::string three_jobs = queued_job("a", "q", 3) + queued_job("b", "q", 3) + queued_job("c", "q", 1);
  const std::string member = queue_of("q", four, "cohortName: all");
  const Case cases[] = {
      {"BestEffortFIFO lets a small Job pass", queue_of("q", four) + three_jobs, "a:big c:big ",
       "insufficient unused quota for cpu in flavor plain, 3 more needed"},
      {"StrictFIFO does not", queue_of("q", four, "queueingStrategy: StrictFIFO") + three_jobs, "a:big ",
       "behind Job default/b"},
      {"priority goes first",
       queue_of("q", four) + queued_job("a", "q", 3) + queued_job("b", "q", 3, "kueue.x-k8s.io/priority-class: high"),
       "b:big ", "2 more needed"},
      {"the next flavor takes the rest", queue_of("q", four + cpu_quota("spot", 4)) + three_jobs,
       "a:big b:cheap c:big ", ""},
      {"a selector rules a flavor out",
       queue_of("q", four + cpu_quota("spot", 4)) + queued_job("a", "q", 5, "", "nodeSelector: {type: spot}"), "",
       "flavor plain doesn't match node affinity, insufficient quota for cpu in flavor spot"},
      {"a cohort lends", member + queue_of("r", four, "cohortName: all") + queued_job("a", "q", 8), "a:big ", ""},
      {"a lender goes before a borrower",
       member + queue_of("r", four, "cohortName: all") + queued_job("a", "q", 8) + queued_job("b", "r", 1), "b:big ",
       "1 more needed"},
      {"up to the borrowingLimit",
       queue_of("q", cpu_quota("plain", 4, "borrowingLimit: 1"), "cohortName: all") +
           queue_of("r", four, "cohortName: all") + queued_job("a", "q", 6),
       "", "(6 > 5)"},
      {"up to the lendingLimit",
       member + queue_of("r", cpu_quota("plain", 4, "lendingLimit: 2"), "cohort: all") + queued_job("a", "q", 7), "",
       "(7 > 6)"},
      {"through a parent Cohort",
       member + kueue_object("Cohort", "all", "spec: {parentName: top}") + queue_of("r", four, "cohortName: top") +
           queued_job("a", "q", 8),
       "a:big ", ""},
      {"TryNextFlavor avoids borrowing",
       queue_of("q", four + cpu_quota("spot", 8),
                "cohortName: all, flavorFungibility: {whenCanBorrow: TryNextFlavor}") +
           queue_of("r", four, "cohortName: all") + queued_job("a", "q", 8),
       "a:cheap ", ""},
      {"a resource without a quota", queue_of("q", four) + queued_job("a", "q", 1, "", "overhead: {memory: 1Gi}"), "",
       "resource memory unavailable in ClusterQueue"},
      {"an injected sidecar takes no quota",
       "{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {istio-injection: enabled}}}\n---\n" +
           queue_of("q", four) + queued_job("a", "q", 4),
       "a:big ", ""},
      {"a queue that does not exist", queue_of("q", four) + queued_job("a", "x", 1), "", "LocalQueue x doesn't exist"},
      {"a stopped queue", queue_of("q", four, "stopPolicy: Hold") + queued_job("a", "q", 1), "", "is inactive"},
      {"a missing flavor", queue_of("q", four + cpu_quota("gone", 1)) + queued_job("a", "q", 1), "",
       "missing ResourceFlavor gone"},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    Trial trial(kKueueBase + c.input);
    trial.run(1min);
    EXPECT_EQ(running_jobs(trial.cluster()), c.running);
    const std::vector<controllers::BlockedWork> blocked = trial.simulation.controller_manager().blocked_work();
    ASSERT_EQ(blocked.empty(), *c.waiting == '\0');
    if (!blocked.empty()) {
      EXPECT_THAT(blocked.back().message, HasSubstr(c.waiting));
    }
  }
}

TEST(Kueue, GoesOnFromADumpWithOrWithoutItsWorkloads) {
  for (const bool has_workloads : {true, false}) {
    SCOPED_TRACE(has_workloads);
    Trial first(kKueueBase + queue_of("q", cpu_quota("plain", 4) + cpu_quota("spot", 4)) + queued_job("a", "q", 3) +
                queued_job("b", "q", 3, "", "", 5) + queued_job("c", "q", 3));
    first.run(1min);
    for (const KueueId id : first.cluster().all<KueueObject>().ids()) {
      if (!has_workloads && first.cluster()[id].kind == kueue::kWorkload) first.cluster().remove(id);
    }
    std::string text;
    codec::write_cluster(first.cluster(), yamljson::ListFormat::kYaml, [&](std::string_view part) { text += part; });
    Trial second(text);
    second.run(1min);
    EXPECT_EQ(running_jobs(second.cluster()), "a:big b:cheap ");
    second.simulation.run_until(second.cluster().now() + 5min);
    EXPECT_EQ(running_jobs(second.cluster()), "a:big c:cheap ");
    const Cluster& cluster = second.cluster();
    const Workload& last = cluster[cluster.find_workload(WorkloadKind::kJob, Symbol("default"), "c")];
    EXPECT_EQ(last.pod.spec->tolerations.size(), 1);
  }
}

TEST(Kueue, KeepsTheOrderOfAgeAmongJobsOfSeveralSizes) {
  std::string text = kKueueBase + queue_of("q", cpu_quota("plain", 6));
  for (const auto& [name, pods] : {std::pair("a", 2), {"b", 3}, {"c", 2}, {"d", 3}, {"e", 1}, {"f", 1}})
    text += queued_job(name, "q", pods);
  Trial trial(text);
  trial.run(1min);
  EXPECT_EQ(running_jobs(trial.cluster()), "a:big b:big e:big ");
  trial.simulation.run_until(trial.cluster().now() + 10min);
  EXPECT_EQ(running_jobs(trial.cluster()), "c:big d:big f:big ");
}

TEST(Kueue, FollowsChangesToWaitingJobsAndToTheirQueues) {
  Trial trial(kKueueBase + queue_of("q", cpu_quota("plain", 4), "queueingStrategy: StrictFIFO") +
              queued_job("a", "q", 3) + queued_job("b", "q", 3) + queued_job("c", "q", 1) + queued_job("d", "q", 2) +
              queued_job("e", "later", 1));
  Cluster& cluster = trial.cluster();
  const auto job = [&](std::string_view name) {
    return cluster.find_workload(WorkloadKind::kJob, Symbol("default"), name);
  };
  const auto running_soon = [&] {
    trial.simulation.run_until(cluster.now() + 10s);
    return running_jobs(cluster);
  };
  EXPECT_EQ(running_soon(), "a:big ");
  cluster.remove(job("b"));
  EXPECT_EQ(running_soon(), "a:big c:big ");
  cluster.update(cluster.all<KueueObject>().find({{}, "q", kueue::kClusterQueue}), [](KueueObject& row) {
    std::get<kueue::ClusterQueue>(row.spec).quotas.begin()->second.nominal = 7000;
  });
  EXPECT_EQ(running_soon(), "a:big c:big d:big ");
  cluster.update(job("e"), [](Workload& row) { row.meta.labels.set(kueue::kQueueNameLabel, Symbol("q")); });
  EXPECT_EQ(running_soon(), "a:big c:big d:big e:big ");
}

TEST(Kueue, GivesAWaitingJobANewWorkloadWhenItsOwnIsTakenFromIt) {
  Trial trial(kKueueBase + queue_of("q", cpu_quota("plain", 4)) + queued_job("a", "q", 3, "", "", 2) +
              queued_job("b", "q", 3));
  Cluster& cluster = trial.cluster();
  for (const bool takes_it : {false, true}) {
    trial.simulation.run_until(cluster.now() + 10s);
    for (const KueueId id : cluster.all<KueueObject>().ids()) {
      const auto* workload = std::get_if<kueue::Workload>(&cluster[id].spec);
      if (workload == nullptr || workload->job != (takes_it ? "b" : "a")) continue;
      cluster.update(id, [&](KueueObject& row) {
        row.meta.labels.set(Symbol("edited"), known::kTrue);
        if (takes_it) std::get<kueue::Workload>(row.spec).job = {};
      });
    }
  }
  trial.simulation.run_until(cluster.now() + 3min);
  EXPECT_EQ(running_jobs(cluster), "b:big ");
}

TEST(Kueue, ExplainsAJobThatWaits) {
  Diagnostics diagnostics;
  sim::SimulationInput input(
      sim::SimulationInput::Text{kKueueBase + queue_of("q", cpu_quota("plain", 4), "queueingStrategy: StrictFIFO") +
                                 queued_job("a", "q", 3) + queued_job("b", "q", 3) + queued_job("c", "q", 1)},
      {}, diagnostics);
  const explain::PodAnswer answer = sim::ask_about_pod(input, {}, {Symbol("Job"), Symbol("default"), "c"}).scheduler;
  EXPECT_TRUE(answer.node.empty());
  EXPECT_THAT(answer.message, HasSubstr("behind Job default/b"));
  EXPECT_THAT(answer.fixes, testing::ElementsAre(HasSubstr("BestEffortFIFO"), HasSubstr("cpu in flavor plain to 7")));
}

TEST(KueueProperty, NoQuotaIsEverExceededAndEveryJobRuns) {
  constexpr int kQueues = 3;
  for (uint64_t seed = 1; seed <= seeds_to_try(15); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed, "queues");
    const auto below = [&](int limit) { return static_cast<int>(random.next() % limit); };
    std::string text = kKueueBase;
    std::array<int, kQueues> nominal{};
    std::array<int, kQueues> borrowing{};
    std::array<int, kQueues> lending{};
    for (int q = 0; q < kQueues; ++q) {
      nominal[q] = 1 + below(5);
      borrowing[q] = below(4);
      lending[q] = below(nominal[q] + 1);
      const std::string limits = fmt::format("borrowingLimit: {}, lendingLimit: {}", borrowing[q], lending[q]);
      text += queue_of(fmt::format("q{}", q), cpu_quota("plain", nominal[q], limits),
                       below(2) == 0 ? "cohortName: all" : "cohortName: all, queueingStrategy: StrictFIFO");
    }
    for (int job = 0; job < 10; ++job) {
      const int q = below(kQueues);
      const int pods = 1 + below(nominal[q]);
      text += queued_job(fmt::format("j{}", job), fmt::format("q{}", q), pods, "", "", 1 + below(9));
    }
    Trial trial(text, seed);
    const Cluster& cluster = trial.cluster();
    trial.simulation.on_settled([&] {
      std::array<int, kQueues> used{};
      cluster.pods().for_each([&](PodId, const Pod& pod) {
        if (pod.is_active()) ++used[cluster[pod.owner].meta.labels.get(kueue::kQueueNameLabel).view().back() - '0'];
      });
      int left_to_lend = 0;
      for (int q = 0; q < kQueues; ++q) {
        EXPECT_LE(used[q], nominal[q] + borrowing[q]);
        left_to_lend += std::min(lending[q], nominal[q] - used[q]);
      }
      EXPECT_GE(left_to_lend, 0);
    });
    ASSERT_TRUE(trial.simulation.run_until_quiet());
    cluster.all<Workload>().for_each(
        [](WorkloadId, const Workload& job) { EXPECT_EQ(job.status.succeeded, job.job.parallelism); });
  }
}

}  // namespace
}  // namespace stowage::test
