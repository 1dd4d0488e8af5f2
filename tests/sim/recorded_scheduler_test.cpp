#include <absl/strings/str_replace.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <boost/json/serialize.hpp>

#include "controllers/dry_run.h"
#include "explain/explain_scheduling.h"
#include "sim/recordings.h"
#include "sim/simulation_input.h"

namespace stowage::test {
namespace {

void expect_recorded_scores(const explain::NodeAnswer& node, const json::object& recorded) {
  json::object want;
  for (const auto& score : recorded) {
    if (score.value() != 0) want.insert(score);
  }
  json::object got;
  for (const auto& [plugin, score] : node.scores) {
    if (score != 0) got[name_of(plugin)] = score;
  }
  EXPECT_TRUE(got == want) << node.name.view() << ": " << json::serialize(got) << " for " << json::serialize(want);
}

void expect_recorded_answer(const explain::PodAnswer& answer, const json::object& expected) {
  const json::value* scores = expected.if_contains("scores");
  json::array feasible;
  int64_t best = -1;
  int64_t chosen = -1;
  for (const explain::NodeAnswer& node : answer.nodes) {
    if (!node.feasible) continue;
    feasible.emplace_back(node.name.view());
    best = std::max(best, node.total);
    if (node.name == answer.node) chosen = node.total;
    if (scores != nullptr) {
      ASSERT_TRUE(scores->as_object().contains(node.name.view())) << "no recorded score for " << node.name.view();
      expect_recorded_scores(node, scores->at(node.name.view()).as_object());
    }
  }
  EXPECT_EQ(json::serialize(feasible), json::serialize(expected.at("feasible")));
  EXPECT_EQ(chosen, best);
  if (const json::value* message = expected.if_contains("message")) {
    EXPECT_EQ(answer.message,
              absl::StrReplaceAll(message->as_string().c_str(), {{"no new claims to deallocate, ", ""}}));
  }
  if (const json::value* preemption = expected.if_contains("preemption")) {
    explain::PreemptionAnswer got = answer.preemption.value_or(explain::PreemptionAnswer{});
    std::ranges::sort(got.victims);
    EXPECT_EQ(got.node.str(), preemption->at("node").is_null() ? "" : preemption->at("node").as_string().c_str());
    EXPECT_EQ(json::serialize(json::array(got.victims.begin(), got.victims.end())),
              json::serialize(preemption->at("victims")));
  }
}

void check_recorded_probes(const json::object& recorded) {
  // One reading serves every probe: a pod that waits is in no other pod's way.
  json::value source = recorded.at("cluster");
  for (const json::value& probe : recorded.at("probes").as_array())
    source.at("items").as_array().push_back(probe.at("pod"));
  Diagnostics diagnostics;
  sim::SimulationInput input(sim::SimulationInput::Text{json::serialize(source)}, {}, diagnostics);
  ASSERT_FALSE(diagnostics.has_errors());
  controllers::fill_budget_statuses(input.cluster);
  for (const json::value& probe : recorded.at("probes").as_array()) {
    const json::value& metadata = probe.at("pod").at("metadata");
    const std::string name = metadata.at("name").as_string().c_str();
    SCOPED_TRACE(name);
    const PodId pod = input.cluster.find<Pod>(Symbol(metadata.at("namespace").as_string().c_str()), name);
    expect_recorded_answer(explain::explain_pod(input.cluster, input.profiles, pod, 1),
                           probe.at("expected").as_object());
  }
}

// Probes that bring objects of their own may use the same names, so each gets its own cluster.
void check_recording(const json::object& recorded) {
  const json::array& probes = recorded.at("probes").as_array();
  if (!probes.front().as_object().contains("objects")) return check_recorded_probes(recorded);
  for (const json::value& probe : probes) {
    json::value cluster = recorded.at("cluster");
    for (const json::value& object : probe.at("objects").as_array()) cluster.at("items").as_array().push_back(object);
    check_recorded_probes({{"cluster", cluster}, {"probes", json::array(1, probe)}});
  }
}

TEST(RecordedScheduler, EveryAnswerAgrees) {
  int answers = 0;
  int scored = 0;
  for_each_recording("scheduler", [&](const json::object& recorded) {
    check_recording(recorded);
    for (const json::value& probe : recorded.at("probes").as_array()) {
      ++answers;
      scored += probe.at("expected").as_object().contains("scores") ? 1 : 0;
    }
  });
  EXPECT_EQ(answers, 1186) << "README.md gives this number";
  EXPECT_EQ(scored, 754) << "kube-scheduler scores only where several nodes fit";
}

}  // namespace
}  // namespace stowage::test
