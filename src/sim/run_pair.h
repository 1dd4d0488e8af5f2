#pragma once

#include <optional>
#include <vector>

#include "sim/history_recorder.h"
#include "sim/simulation.h"

namespace stowage::sim {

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
