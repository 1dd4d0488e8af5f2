#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/json_fields.h"
#include "codec/encode/encode.h"
#include "sim/trial.h"
#include "support/manifests.h"

namespace stowage::test {
namespace {

std::string bare_pod(std::string_view name, std::string_view container, std::string_view metadata = "") {
  return fmt::format(
      "{{apiVersion: v1, kind: Pod, metadata: {{name: {}, {}}}, spec: {{containers: [{{name: c, image: i, "
      "{}}}]}}}}\n---\n",
      name, metadata, container);
}

TEST(PreStopHook, KeepsAPodForAsLongAsItSleeps) {
  const std::pair<const char*, Duration> cases[] = {
      {"{httpGet: {port: 80}}", 1s},
      {"{sleep: {seconds: 15}}", 16s},
      {"{exec: {command: [/bin/sleep, '20']}}", 21s},
      {"{exec: {command: [sh, -c, 'sleep 5; nginx -s quit && sleep 2s']}}", 8s},
      {"{exec: {command: [sh, -c, 'sleep $DELAY']}}", 1s},
      {"{exec: {command: [sleep, 5m]}}", 30s},
  };
  for (const auto& [hook, stop_time] : cases) {
    SCOPED_TRACE(hook);
    Trial trial(yaml::node("a") + bare_pod("p", fmt::format("lifecycle: {{preStop: {}}}", hook)) +
                yaml::scenario("wait: 1m, delete: pod/p"));
    trial.run();
    ASSERT_TRUE(trial.simulation.run_until_quiet());
    EXPECT_TRUE(trial.cluster().pods().empty());
    EXPECT_EQ(trial.simulation.elapsed(), 1min + stop_time);
  }
}

TEST(PodFailurePolicy, DecidesWhatAnEvictionDoesToAJob) {
  const std::pair<const char*, const char*> cases[] = {
      {"Ignore", ""},
      {"Count", "Job has reached the specified backoff limit"},
      {"FailJob", "has condition DisruptionTarget matching FailJob rule at index 1"},
  };
  for (const auto& [action, message] : cases) {
    SCOPED_TRACE(action);
    const std::string policy = fmt::format(
        "backoffLimit: 0, podFailurePolicy: {{rules: [{{action: Ignore, onExitCodes: {{operator: In, values: [3]}}}}, "
        "{{action: {}, onPodConditions: [{{type: DisruptionTarget}}]}}]}}",
        action);
    Trial trial(yaml::node("a") + yaml::workload("Job", "batch", policy, "1", "restartPolicy: Never") +
                yaml::scenario("wait: 10s, drain: node/a, wait: 10s"));
    trial.run();
    const std::string warnings = text_of(trial.diagnostics);
    EXPECT_THAT(warnings, testing::HasSubstr(message));
    EXPECT_EQ(warnings.find("it failed") == std::string::npos, std::string_view(message).empty());
  }
}

TEST(PausedDeployment, HasAnUnknownProgress) {
  Trial trial(yaml::node("a") + yaml::workload("Deployment", "web", "paused: true", "1"));
  trial.run();
  const Cluster& cluster = trial.cluster();
  const WorkloadId web = cluster.find_workload(WorkloadKind::kDeployment, Symbol("default"), "web");
  const boost::json::object deployment = codec::encode(cluster, cluster[web]);
  std::string progressing;
  fields::each(fields::child(deployment, "status"), "conditions", [&](const boost::json::object& condition) {
    if (fields::text(condition, "type") == "Progressing") progressing = fields::text(condition, "status");
  });
  EXPECT_EQ(progressing, "Unknown");
}

TEST(ResourceQuota, RefusesABarePodOfTheInput) {
  struct Case {
    const char* name;
    std::string pods;
    const char* refused;
  };
  const char* const one_cpu = "resources: {requests: {cpu: 1}}";
  const Case cases[] = {
      {"up to the limit", bare_pod("p", one_cpu) + bare_pod("q", one_cpu), nullptr},
      {"past it", bare_pod("p", one_cpu) + bare_pod("q", one_cpu) + bare_pod("r", one_cpu), "default/r"},
      {"admitted pods count first",
       bare_pod("p", one_cpu) + bare_pod("q", one_cpu, "uid: q") + bare_pod("r", one_cpu, "uid: r"), "default/p"},
      {"an admitted pod stays", bare_pod("p", "resources: {requests: {cpu: 3}}", "uid: p"), nullptr},
      {"no request", bare_pod("p", ""), "default/p"},
      {"another namespace", bare_pod("p", "", "namespace: other"), nullptr},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    const std::string source =
        yaml::node("a") + c.pods +
        "{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {requests.cpu: 2}}}\n";
    Diagnostics diagnostics;
    const sim::SimulationInput input(sim::SimulationInput::Text{source}, {}, diagnostics);
    EXPECT_EQ(diagnostics.error_count(), c.refused != nullptr ? 1 : 0) << text_of(diagnostics);
    EXPECT_THAT(text_of(diagnostics), testing::HasSubstr(c.refused != nullptr ? c.refused : ""));
  }
}

}  // namespace
}  // namespace stowage::test
