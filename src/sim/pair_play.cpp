#include "sim/pair_play.h"

#include <algorithm>

#include "sim/autoscaler_args.h"
#include "sim/play.h"

namespace stowage {
namespace {

std::optional<Duration> length_of_steps(const World& world) {
  return world.steps.empty() ? std::nullopt : std::optional(length_of_waits(world.steps));
}

}  // namespace

PairedRun::PairedRun(World& world, const AutoscalerOptions& options, Diagnostics& own_diagnostics)
    : simulation(world, with_autoscaler_args(options, world.autoscaler_args)),
      recorder(world.cluster),
      diagnostics(own_diagnostics) {
  world.cluster.events().set_keeps_routine(false);
}

void play_pair(PairedRun& first, PairedRun& second, std::optional<Duration> duration) {
  if (!duration) {
    duration = std::max(length_of_steps(first.simulation.world()), length_of_steps(second.simulation.world()));
  }
  for (PairedRun* run : {&first, &second}) {
    try {
      play(run->simulation, duration, run->diagnostics, {},
           [&](const Problem& failure) { run->failed_expectations.push_back(failure); });
    } catch (const InputError&) {
      run->diagnostics.note({.message = "its run ends with the error below"});
      throw;
    }
  }
  const Duration span = std::max(first.simulation.elapsed(), second.simulation.elapsed());
  for (PairedRun* run : {&first, &second}) run->simulation.run_until(run->simulation.start() + span);
}

}  // namespace stowage
