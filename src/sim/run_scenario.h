#pragma once

#include <functional>
#include <optional>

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

Duration length_of_waits(const std::vector<Step>& steps);

}  // namespace stowage::sim
