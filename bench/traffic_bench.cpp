#include <benchmark/benchmark.h>

#include <cmath>
#include <numbers>

#include "sim/history.h"
#include "sim/run_scenario.h"
#include "support/manifests.h"

namespace stowage {
namespace {

// A point every five minutes, between 8 and 24 cores each day, with noise of a twentieth.
UsageProfile noisy_week() {
  Random random(1, "traffic");
  TimeSeries curve;
  for (Duration offset{0}; offset < 7 * 24h; offset += 5min) {
    const double cores = 16 - 8 * std::cos(2 * std::numbers::pi * (offset / 24.0h));
    curve.points.push_back({offset, std::llround(cores * (950 + 100 * random.fraction()))});
  }
  return {curve};
}

// 40 to 120 pods, on nodes that stay.
void a_week_of_one_hpa(benchmark::State& state) {
  std::string text = test::yaml::deployment("web", 40, "400m");
  for (int node = 0; node < 8; ++node) text += test::yaml::node("n" + std::to_string(node), "8");
  text +=
      "{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {maxReplicas: 200, "
      "scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, targetCPUUtilizationPercentage: 50}}";
  const step::SetUsage load{*ResourceArg::of("deployment", "web"), std::make_shared<const UsageProfile>(noisy_week())};
  while (state.KeepRunning()) {
    Diagnostics diagnostics;
    sim::SimulationInput input(sim::SimulationInput::Text{text}, {}, diagnostics);
    if (diagnostics.has_errors()) return state.SkipWithError(diagnostics.all().back().str().c_str());
    input.steps.push_back({load});
    input.cluster.events().set_keeps_routine(false);
    sim::Simulation simulation(input, {});
    sim::HistoryRecorder recorder(input.cluster);
    sim::run_scenario(simulation, 7 * 24h, diagnostics);
    state.counters["rescales"] = recorder.history().count_of(sim::HistoryEvent::Kind::kRescaled);
  }
}
BENCHMARK(a_week_of_one_hpa)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace stowage
