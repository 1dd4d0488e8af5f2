#include <gmock/gmock.h>

#include "manifest/loaded.h"

namespace stowage::test {
namespace {

std::string config_text(std::string_view fields) {
  return fmt::format("{{apiVersion: kubescheduler.config.k8s.io/v1, kind: KubeSchedulerConfiguration, {}}}", fields);
}

TEST(SchedulerConfig, MergesPluginsWithTheDefaults) {
  struct Case {
    const char* name;
    const char* plugins;
    bool filters;
    int64_t weight;
  };
  const Case cases[] = {
      {"untouched", "", true, 3},
      {"off everywhere", "multiPoint: {disabled: [{name: TaintToleration}]}", false, 0},
      {"no scoring at all", "score: {disabled: [{name: '*'}]}", true, 0},
      {"no filter", "filter: {disabled: [{name: TaintToleration}]}", false, 3},
      {"listed without a weight", "multiPoint: {enabled: [{name: TaintToleration}]}", true, 1},
      {"a point's weight wins",
       "multiPoint: {enabled: [{name: TaintToleration, weight: 5}]}, score: {enabled: [{name: TaintToleration, weight: "
       "9}]}",
       true, 9},
      {"back on at one point",
       "multiPoint: {disabled: [{name: '*'}], enabled: [{name: PrioritySort}, {name: DefaultBinder}]}, "
       "filter: {enabled: [{name: TaintToleration}]}",
       true, 0},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    const Loaded loaded(config_text(fmt::format("profiles: [{{plugins: {{{}}}}}]", c.plugins)));
    EXPECT_EQ(loaded.problems(), "");
    EXPECT_EQ(loaded.input.profiles.of({}).runs(Plugin::kTaintToleration), c.filters);
    EXPECT_EQ(loaded.input.profiles.of({}).weight(Plugin::kTaintToleration), c.weight);
  }
}

TEST(SchedulerConfig, ReadsPluginArguments) {
  const Loaded loaded(config_text(R"(profiles: [{schedulerName: packer, pluginConfig: [
      {name: NodeResourcesFit, args: {ignoredResources: [x.io/y], scoringStrategy: {type: RequestedToCapacityRatio,
        resources: [{name: cpu, weight: 4}], requestedToCapacityRatio: {shape: [{utilization: 100, score: 10}]}}}},
      {name: PodTopologySpread, args: {defaultingType: List,
        defaultConstraints: [{maxSkew: 2, topologyKey: rack, whenUnsatisfiable: ScheduleAnyway}]}},
      {name: NodeAffinity, args: {addedAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {
        nodeSelectorTerms: [{matchExpressions: [{key: batch, operator: Exists}]}]}}}},
      {name: InterPodAffinity, args: {hardPodAffinityWeight: 0}},
      {name: DefaultPreemption, args: {minCandidateNodesAbsolute: 5}}]}])"));
  ASSERT_EQ(loaded.problems(), "");
  const SchedulerProfile& profile = loaded.input.profiles.of("packer"_s);
  EXPECT_EQ(profile.strategy.type, ScoringStrategy::Type::kRequestedToCapacityRatio);
  EXPECT_EQ(profile.strategy.resources, (std::vector<WeightedResource>{{"cpu"_s, 4}}));
  EXPECT_EQ(profile.strategy.shape.at(0).score, 10);
  EXPECT_EQ(profile.ignored_resources.at(0), "x.io/y");
  EXPECT_FALSE(profile.system_spread_defaults);
  EXPECT_EQ(profile.default_spread.at(0).max_skew, 2);
  EXPECT_TRUE(profile.added_affinity.required);
  EXPECT_EQ(profile.hard_pod_affinity_weight, 0);
  EXPECT_EQ(profile.min_candidates, 5);
}

TEST(SchedulerConfig, ReportsWhatIsWrongOrNotModelled) {
  struct Case {
    const char* fields;
    const char* want;
    bool refused;
  };
  const Case cases[] = {
      {"profile: []", "did you mean profiles?", true},
      {"profiles: {}", "profiles: must be a list", true},
      {"profiles: [{schedulerName: a}, {schedulerName: a}]", "Duplicate value", true},
      {"profiles: [{plugins: {multiPoint: {disabled: [{name: '*'}]}}}]", "without a queueSort plugin", true},
      {"profiles: [{plugins: {score: {enabled: [{name: NodePorts}]}}}]", "does not extend score", true},
      {"profiles: [{pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAlocated}}}]}]",
       "did you mean MostAllocated?", true},
      {"profiles: [{plugins: {score: {enabled: [{name: ImageLocalty}]}}}]", "did you mean ImageLocality?", false},
      {"percentageOfNodesToScore: 30", "every node is scored", false},
      {"extenders: [{urlPrefix: x}]", "extenders are not modelled", false},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.fields);
    const Loaded loaded(config_text(c.fields));
    EXPECT_THAT(loaded.problems(), testing::HasSubstr(c.want));
    EXPECT_EQ(loaded.diagnostics.has_errors(), c.refused);
  }
}

}  // namespace
}  // namespace stowage::test
