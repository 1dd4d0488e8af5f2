#pragma once

#include <stdexcept>
#include <string>

#include "sim/history.h"
#include "sim/run_scenario.h"

namespace stowage::test {

inline std::string text_of(const Diagnostics& diagnostics) {
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics.all()) text += diagnostic.str() + "\n";
  return text;
}

// A simulation of some YAML, ready to play.
struct Trial {
  explicit Trial(const std::string& yaml, uint64_t seed = 1, const nodepools::AutoscalerOptions& options = {})
      : input(sim::SimulationInput::Text{yaml}, {.seed = seed, .auto_provisions = options.provisioning.enabled},
              diagnostics),
        simulation(checked_input(), options),
        recorder(cluster()) {}

  Cluster& cluster() { return input.cluster; }
  // Returns the failed expectation, or nothing.
  std::string run(std::optional<Duration> duration = {}) {
    const sim::ScenarioResult result =
        sim::run_scenario(simulation, duration, diagnostics, [&](const Step& step) { recorder.on_step(step); });
    return result.failed_expectation ? result.failed_expectation->str() : "";
  }

  Diagnostics diagnostics;
  sim::SimulationInput input;
  sim::Simulation simulation;
  sim::HistoryRecorder recorder;

 private:
  sim::SimulationInput& checked_input() {
    if (diagnostics.has_errors()) throw std::runtime_error(text_of(diagnostics));
    return input;
  }
};

}  // namespace stowage::test
