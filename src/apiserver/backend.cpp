#include "apiserver/backend.h"

#include "apiserver/limits.h"
#include "sim/run_limits.h"
#include "sim/steps.h"

namespace stowage::api {

Backend::Backend(World& world, const AutoscalerOptions& autoscaler_options)
    : cluster(world.cluster),
      autoscaler(autoscaler_options),
      simulation(world, autoscaler_options),
      publisher(cluster, store),
      objects(simulation, store, publisher),
      collector(store, objects),
      furnisher(cluster, store, objects, collector),
      registry(store) {}

void Backend::settle() {
  do {
    simulation.settle();
    publisher.flush();
  } while (collector.run() || furnisher.run());
}

void Backend::run_until(Instant end) {
  while (now() < end) {
    cluster.set_now(std::clamp(simulation.wakeup().soonest(), now(), end));
    settle();
  }
}

std::optional<Problem> Backend::take(const Step& step, Diagnostics& diagnostics) {
  ++steps_taken;
  // Watchers are to see each instant of a wait, and not only its end.
  if (const auto* wait = std::get_if<step::Wait>(&step.action)) {
    const Instant latest = std::chrono::sys_days{std::chrono::year{9000} / 1 / 1};
    if (wait->duration > limits::kLongestWait || now() + wait->duration > latest) {
      Problem problem = step.place;
      problem.message =
          "the clock moves at most " + format_duration(limits::kLongestWait) + " at once, and not past the year 9000";
      throw InputError(problem);
    }
    check_length(cluster, now(), now() + wait->duration);
    skipped += wait->duration;
    run_until(now() + wait->duration);
    return std::nullopt;
  }
  std::optional<Problem> failure = take_step(simulation, step, diagnostics);
  settle();
  return failure;
}

}  // namespace stowage::api
