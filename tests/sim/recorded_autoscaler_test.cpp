#include <gtest/gtest.h>

#include <algorithm>
#include <boost/json/serialize.hpp>

#include "autoscaler/explain.h"
#include "autoscaler/removal_rules.h"
#include "sim/recordings.h"
#include "sim/simulation.h"

namespace stowage::test {
namespace {

json::object scale_down_verdicts(World& world, const AutoscalerOptions& options) {
  json::object verdicts;
  for (const NodeVerdict& node : explain_nodes(world.cluster, world.profiles, options).nodes) {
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

json::object nodes_asked_for(World& world, const AutoscalerOptions& options) {
  const Cluster& cluster = world.cluster;
  Simulation(world, options).run_until(cluster.now() + 5min);
  json::object added;
  cluster.all<NodePool>().for_each([&](PoolId id, const NodePool& pool) {
    int upcoming = total_target(pool);
    cluster.nodes().for_each([&](NodeId, const Node& node) { upcoming -= cluster.pool_of(node) == id ? 1 : 0; });
    if (upcoming != 0) added[pool.meta.name.view()] = upcoming;
  });
  return added;
}

void check_recorded_decision(json::object recorded) {
  AutoscalerOptions options;
  for (const auto& flag : recorded["flags"].as_object()) {
    ASSERT_EQ(set_autoscaler_flag(options, flag.key(), flag.value().as_string()), "");
  }
  // As in the recording, only the given nodes exist, and those asked for stay on their way.
  for (json::value& item : recorded["cluster"].at("items").as_array()) {
    if (item.at("kind") != "NodePool") continue;
    item.at("spec").as_object()["initialNodes"] = 0;
    item.at("spec").as_object()["provisionTime"] = "10m";
  }
  Diagnostics diagnostics;
  World world(World::Text{json::serialize(recorded["cluster"])}, {}, diagnostics);
  ASSERT_FALSE(diagnostics.has_errors());

  json::object& expected = recorded["expected"].as_object();
  const bool is_scale_up = recorded["kind"] == "scale-up";
  json::array accepted = is_scale_up ? expected["added"].as_array() : json::array(1, expected["nodes"]);
  if (const json::value* others = expected.if_contains("alternatives")) {
    for (const json::value& other : others->as_array()) accepted.push_back(other.at("nodes"));
  }
  const json::value got = is_scale_up ? nodes_asked_for(world, options) : scale_down_verdicts(world, options);
  EXPECT_TRUE(std::find(accepted.begin(), accepted.end(), got) != accepted.end())
      << json::serialize(got) << " is not among " << json::serialize(accepted);
}

TEST(RecordedAutoscaler, EveryDecisionAgrees) { for_each_recording("autoscaler", check_recorded_decision); }

}  // namespace
}  // namespace stowage::test
