#include "sim/run_pair.h"

#include <algorithm>

#include "nodepools/autoscaler_args.h"
#include "sim/run_scenario.h"

namespace stowage::sim {
namespace {

std::optional<Duration> length_of_steps(const SimulationInput& input) {
  return input.steps.empty() ? std::nullopt : std::optional(length_of_waits(input.steps));
}

}  // namespace

PairedRun::PairedRun(SimulationInput& input, const nodepools::AutoscalerOptions& options, Diagnostics& own_diagnostics)
    : simulation(input, nodepools::with_autoscaler_args(options, input.autoscaler_args)),
      recorder(input.cluster),
      diagnostics(own_diagnostics) {
  input.cluster.events().set_keeps_routine(false);
}

void run_pair(PairedRun& first, PairedRun& second, std::optional<Duration> duration) {
  if (!duration) {
    duration = std::max(length_of_steps(first.simulation.input()), length_of_steps(second.simulation.input()));
  }
  for (PairedRun* run : {&first, &second}) {
    try {
      run_scenario(run->simulation, duration, run->diagnostics, {},
                   [&](const Diagnostic& failure) { run->failed_expectations.push_back(failure); });
    } catch (const InputError&) {
      run->diagnostics.note({.message = "its run ends with the error below"});
      throw;
    }
  }
  const Duration span = std::max(first.simulation.elapsed(), second.simulation.elapsed());
  for (PairedRun* run : {&first, &second}) run->simulation.run_until(run->simulation.start() + span);
}

}  // namespace stowage::sim
