#include "sim/run_scenario.h"

#include <algorithm>

#include "base/format.h"
#include "explain/autoscaler_answers.h"
#include "nodepools/autoscaler_args.h"
#include "sim/final_warnings.h"
#include "sim/run_limits.h"
#include "sim/steps.h"

namespace stowage::sim {
namespace {

ScenarioResult take_steps(Simulation& simulation, Instant end, Diagnostics& diagnostics,
                          const StepListener& before_step, const FailureListener& on_failure) {
  ScenarioResult result;
  const std::vector<Step>& steps = simulation.input().steps;
  for (size_t i = 0; i < steps.size() && !result.failed_expectation; ++i) {
    const auto* wait = std::get_if<step::Wait>(&steps[i].action);
    const bool is_cut_short = wait != nullptr && simulation.cluster().now() + wait->duration > end;
    if (before_step) before_step(steps[i]);
    result.failed_expectation = take_step(simulation, steps[i], diagnostics, end);
    if (std::holds_alternative<step::Expect>(steps[i].action) && !result.failed_expectation) ++result.expectations_met;
    if (result.failed_expectation && on_failure) on_failure(*std::exchange(result.failed_expectation, std::nullopt));
    if (!is_cut_short || i + 1 == steps.size()) continue;

    diagnostics.note({.message = fmt::format("--for ends the run before the Scenario's last {}",
                                             counted(static_cast<int64_t>(steps.size() - i - 1), "step"))});
    break;
  }
  return result;
}

Duration length_of_waits(const std::vector<Step>& steps) {
  // Held where it cannot overflow, which is far past any limit.
  constexpr Duration kMax = 24h * 365 * 100'000;
  Duration total{0};
  for (const Step& step : steps) {
    if (const auto* wait = std::get_if<step::Wait>(&step.action))
      total = std::min(total + std::min(wait->duration, kMax), kMax);
  }
  return total;
}

std::optional<Duration> length_of_steps(const SimulationInput& input) {
  return input.steps.empty() ? std::nullopt : std::optional(length_of_waits(input.steps));
}

}  // namespace

ScenarioResult run_scenario(Simulation& simulation, std::optional<Duration> duration, Diagnostics& diagnostics,
                            const StepListener& before_step, const FailureListener& on_failure) {
  const Instant end = duration ? simulation.start() + *duration : kNever;
  simulation.settle();
  check_length(simulation.cluster(), simulation.start(),
               duration ? end : simulation.start() + length_of_waits(simulation.input().steps));
  ScenarioResult result = take_steps(simulation, end, diagnostics, before_step, on_failure);
  if (result.failed_expectation) {
    note_pod_autoscalers(simulation.cluster(), diagnostics);
    return result;
  }

  // Each interruption makes work, so with them a large pool would never come to rest.
  if (!duration && simulation.input().steps.empty() && simulation.cloud().stop_interruptions()) {
    diagnostics.note({.message = "interruptionsPerDay has no effect on a run that has no length",
                      .fix = "give it one with --for, or with a Scenario"});
  }
  if (duration) {
    simulation.run_until(end);
  } else if (simulation.input().steps.empty() && !simulation.run_until_quiet()) {
    diagnostics.note({.message = fmt::format("the cluster was still changing after {}, so the run ends there",
                                             format_duration(simulation.elapsed())),
                      .fix = "choose the length with --for"});
  }
  note_pod_autoscalers(simulation.cluster(), diagnostics);
  warn_of_hidden_failures(simulation, diagnostics);
  if (simulation.input().options.autoscale) {
    explain::warn_of_empty_spread_domains(simulation.cluster(), diagnostics);
    explain::warn_of_unused_nodes(simulation.cluster(), diagnostics);
  }
  return result;
}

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
