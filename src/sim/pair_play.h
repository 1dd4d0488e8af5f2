#pragma once

#include <optional>
#include <vector>

#include "sim/recorder.h"
#include "sim/simulation.h"

namespace stowage {

// One of two runs that are to be compared.
struct PairedRun {
  // `world` and `own_diagnostics` must outlive it.
  PairedRun(World& world, const AutoscalerOptions& options, Diagnostics& own_diagnostics);

  Simulation simulation;
  Recorder recorder;
  Diagnostics& diagnostics;
  std::vector<Problem> failed_expectations;  // they do not end the run
};

// Runs both for the same time: `duration`, else as long as the longer Scenario, else until both have come to rest.
void play_pair(PairedRun& first, PairedRun& second, std::optional<Duration> duration);

}  // namespace stowage
