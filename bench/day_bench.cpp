#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "sim/history.h"
#include "sim/run_scenario.h"
#include "support/manifests.h"

namespace stowage {
namespace {

// 100 Deployments that peak at 30,000 pods, which fill 1,000 nodes, and that fall to 40% of that at night.
std::string day_of_scaling() {
  constexpr int kApps = 100;
  constexpr int kPeakReplicas = 300;
  std::string text = test::yaml::pool("general",
                                      "allocatable: {cpu: 15100m, memory: 60Gi, pods: 110}, zones: [a, b, c], "
                                      "minNodes: 0, maxNodes: 400, initialNodes: 334");
  for (int app = 0; app < kApps; ++app)
    text += test::yaml::deployment(fmt::format("app-{}", app), kPeakReplicas, "500m");
  std::string steps = "wait: 1h, ";
  for (int hour = 1; hour < 24; ++hour) {
    const double share = 0.7 + 0.3 * std::cos(2 * std::numbers::pi * hour / 24);
    for (int app = 0; app < kApps; ++app) {
      steps += fmt::format("{{scale: deployment/app-{}, replicas: {}}}, ", app, std::lround(share * kPeakReplicas));
    }
    steps += "wait: 1h, ";
  }
  return text + test::yaml::scenario(steps);
}

void a_day_of_1000_nodes(benchmark::State& state) {
  const std::string text = day_of_scaling();
  while (state.KeepRunning()) {
    Diagnostics diagnostics;
    sim::SimulationInput input(sim::SimulationInput::Text{text}, {}, diagnostics);
    if (diagnostics.has_errors()) return state.SkipWithError(diagnostics.all().back().str().c_str());
    input.cluster.events().set_keeps_routine(false);
    sim::Simulation simulation(input, {});
    sim::HistoryRecorder recorder(input.cluster);
    sim::run_scenario(simulation, {}, diagnostics);

    const sim::History history = recorder.history();
    state.counters["peak nodes"] = sim::usage_of(history).peak.nodes;
    state.counters["nodes removed"] = history.count_of(sim::HistoryEvent::Kind::kNodesLeft);
    state.counters["pods placed"] = history.count_of(sim::HistoryEvent::Kind::kPodsPlaced);
  }
}
BENCHMARK(a_day_of_1000_nodes)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace stowage
