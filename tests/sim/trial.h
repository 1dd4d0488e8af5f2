#pragma once

#include <stdexcept>
#include <string>

#include "sim/play.h"
#include "sim/recorder.h"

namespace stowage::test {

inline std::string text_of(const Diagnostics& diagnostics) {
  std::string text;
  for (const Problem& problem : diagnostics.problems()) text += problem.str() + "\n";
  return text;
}

// A simulation of some YAML, ready to play.
struct Trial {
  explicit Trial(const std::string& yaml, uint64_t seed = 1, const AutoscalerOptions& options = {})
      : world(World::Text{yaml}, {.seed = seed, .auto_provisions = options.provisioning.enabled}, diagnostics),
        simulation(checked_world(), options),
        recorder(cluster()) {}

  Cluster& cluster() { return world.cluster; }
  // Returns the failed expectation, or nothing.
  std::string run(std::optional<Duration> duration = {}) {
    const PlayResult result =
        play(simulation, duration, diagnostics, [&](const Step& step) { recorder.on_step(step); });
    return result.failed_expectation ? result.failed_expectation->str() : "";
  }

  Diagnostics diagnostics;
  World world;
  Simulation simulation;
  Recorder recorder;

 private:
  World& checked_world() {
    if (diagnostics.has_errors()) throw std::runtime_error(text_of(diagnostics));
    return world;
  }
};

}  // namespace stowage::test
