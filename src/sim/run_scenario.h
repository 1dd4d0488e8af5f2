#pragma once

#include <functional>
#include <optional>

#include "sim/history.h"
#include "sim/simulation.h"

namespace stowage::sim {

struct ScenarioResult {
  int expectations_met = 0;
  std::optional<Diagnostic> failed_expectation;  // the run ended there
};

using StepListener = std::function<void(const Step&)>;
using FailureListener = std::function<void(const Diagnostic&)>;

// Runs a simulation to its end: after `duration` if there is one, else after the input's last step, else when only
// periodic things remain due. `before_step` hears of each step as it is about to be taken.
// With `on_failure`, an expectation that fails goes there, and does not end the run.
ScenarioResult run_scenario(Simulation& simulation, std::optional<Duration> duration, Diagnostics& diagnostics,
                            const StepListener& before_step = {}, const FailureListener& on_failure = {});

// One of two runs that are to be compared.
struct PairedRun {
  // `input` and `own_diagnostics` must outlive it.
  PairedRun(SimulationInput& input, const nodepools::AutoscalerOptions& options, Diagnostics& own_diagnostics);

  Simulation simulation;
  HistoryRecorder recorder;
  Diagnostics& diagnostics;
  std::vector<Diagnostic> failed_expectations;  // they do not end the run
};

// Runs both for the same time: `duration`, else as long as the longer Scenario, else until both have come to rest.
void run_pair(PairedRun& first, PairedRun& second, std::optional<Duration> duration);

}  // namespace stowage::sim
