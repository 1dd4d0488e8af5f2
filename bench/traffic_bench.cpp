#include <benchmark/benchmark.h>

#include <cmath>
#include <numbers>

#include "sim/play.h"
#include "sim/recorder.h"
#include "support/manifests.h"

namespace stowage {
namespace {

// A point every five minutes, between 8 and 24 cores each day, with noise of a twentieth.
Load noisy_week() {
  Random random(1, "traffic");
  Curve curve;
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
  const step::SetLoad load{*Target::of("deployment", "web"), std::make_shared<const Load>(noisy_week())};
  while (state.KeepRunning()) {
    Diagnostics diagnostics;
    World world(World::Text{text}, {}, diagnostics);
    if (diagnostics.has_errors()) return state.SkipWithError(diagnostics.problems().back().str().c_str());
    world.steps.push_back({load});
    world.cluster.events().set_keeps_routine(false);
    Simulation simulation(world, {});
    Recorder recorder(world.cluster);
    play(simulation, 7 * 24h, diagnostics);
    state.counters["rescales"] = recorder.history().count_of(Happening::Kind::kRescaled);
  }
}
BENCHMARK(a_week_of_one_hpa)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace stowage
