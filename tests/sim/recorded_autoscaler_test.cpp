#include <gtest/gtest.h>

#include <algorithm>
#include <boost/json/serialize.hpp>

#include "explain/autoscaler_answers.h"
#include "nodepools/drainability.h"
#include "sim/recordings.h"
#include "sim/simulation.h"

namespace stowage::test {
namespace {

json::object scale_down_verdicts(sim::SimulationInput& input, const nodepools::AutoscalerOptions& options) {
  json::object verdicts;
  for (const explain::NodeVerdict& node : explain::explain_nodes(input.cluster, input.profiles, options).nodes) {
    json::object verdict{{"removable", node.removable}};
    if (!node.removable) verdict["reason"] = node.blockers.at(0).reason;
    if (!node.removable && !node.blockers[0].pod.empty()) {
      verdict["blockingPod"] = node.blockers[0].pod;
      verdict["blockingReason"] = node.blockers[0].pod_reason;
    }
    verdicts[node.name.view()] = verdict;
  }
  return verdicts;
}

json::object nodes_asked_for(sim::SimulationInput& input, const nodepools::AutoscalerOptions& options) {
  const Cluster& cluster = input.cluster;
  sim::Simulation(input, options).run_until(cluster.now() + 5min);
  json::object added;
  cluster.all<NodePool>().for_each([&](PoolId id, const NodePool& pool) {
    int upcoming = nodepools::total_target(pool);
    cluster.nodes().for_each([&](NodeId, const Node& node) { upcoming -= cluster.pool_of(node) == id ? 1 : 0; });
    if (upcoming != 0) added[pool.meta.name.view()] = upcoming;
  });
  return added;
}

void check_recorded_decision(json::object recorded) {
  nodepools::AutoscalerOptions options;
  for (const auto& flag : recorded["flags"].as_object()) {
    ASSERT_EQ(nodepools::set_autoscaler_flag(options, flag.key(), flag.value().as_string()), "");
  }
  // As in the recording, only the given nodes exist, and those asked for stay on their way.
  for (json::value& item : recorded["cluster"].at("items").as_array()) {
    if (item.at("kind") != "NodePool") continue;
    item.at("spec").as_object()["initialNodes"] = 0;
    item.at("spec").as_object()["provisionTime"] = "10m";
  }
  Diagnostics diagnostics;
  sim::SimulationInput input(sim::SimulationInput::Text{json::serialize(recorded["cluster"])}, {}, diagnostics);
  ASSERT_FALSE(diagnostics.has_errors());

  json::object& expected = recorded["expected"].as_object();
  const bool is_scale_up = recorded["kind"] == "scale-up";
  json::array accepted = is_scale_up ? expected["added"].as_array() : json::array(1, expected["nodes"]);
  if (const json::value* others = expected.if_contains("alternatives")) {
    for (const json::value& other : others->as_array()) accepted.push_back(other.at("nodes"));
  }
  const json::value got = is_scale_up ? nodes_asked_for(input, options) : scale_down_verdicts(input, options);
  EXPECT_TRUE(std::find(accepted.begin(), accepted.end(), got) != accepted.end())
      << json::serialize(got) << " is not among " << json::serialize(accepted);
}

TEST(RecordedAutoscaler, EveryDecisionAgrees) { for_each_recording("autoscaler", check_recorded_decision); }

}  // namespace
}  // namespace stowage::test
