#pragma once

#include <functional>
#include <optional>

#include "sim/simulation.h"

namespace stowage {

struct PlayResult {
  int expectations_met = 0;
  std::optional<Problem> failed_expectation;  // the run ended there
};

using StepListener = std::function<void(const Step&)>;
using FailureListener = std::function<void(const Problem&)>;

// Runs a simulation to its end: after `duration` if there is one, else after the world's last step, else when only
// periodic things remain due. `before_step` hears of each step as it is about to be taken.
// With `on_failure`, an expectation that fails goes there, and does not end the run.
PlayResult play(Simulation& simulation, std::optional<Duration> duration, Diagnostics& diagnostics,
                const StepListener& before_step = {}, const FailureListener& on_failure = {});

Duration length_of_waits(const std::vector<Step>& steps);

}  // namespace stowage
