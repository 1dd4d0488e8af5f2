#include "sim/simulation.h"

#include <array>

#include "autoscaler/input_cloud.h"
#include "base/format.h"
#include "codec/read/limits.h"
#include "scheduler/scheduler.h"

namespace stowage {
namespace {

// Far above what real work needs: a StatefulSet whose pods start at once takes a few rounds for each.
constexpr int kMostRoundsInAnInstant = 500'000;
constexpr int kMostInstantsUntilQuiet = 100'000;
// A CronJob whose runs overlap, or that keeps a pool busy, never leaves the cluster quiet.
constexpr Duration kLongestWaitBesidePeriodicWork = 24h;

}  // namespace

Simulation::Simulation(World& world, AutoscalerOptions autoscaler)
    : world_(world),
      autoscaler_options_(with_cloud_of(world.cluster, std::move(autoscaler))),
      start_(world.cluster.now()),
      engine_seed_(world.options.seed),
      size_limits_(world.cluster),
      control_plane_(world.cluster, engine_seed_),
      cloud_(world.cluster, control_plane_, engine_seed_),
      port_(world.cluster, control_plane_, cloud_, engine_seed_) {
  autoscaler_options_.resizes_pools = world.options.autoscale;
  start_engine();
}

void Simulation::start_engine() {
  scheduler_ = make_scheduler(cluster(), port_, world_.profiles, engine_seed_);
  autoscaler_ = make_autoscaler(cluster(), port_, world_.profiles, autoscaler_options_, engine_seed_);
}

// A controller runs only when those before it are done. So DaemonSet pods reach a new node before the scheduler
// sees it, and the autoscaler sees the scheduler's last word.
Controller* Simulation::first_due() {
  const std::array<Controller*, 6> order{&port_,           &cloud_,          &control_plane_, &autoscaler_->router(),
                                         scheduler_.get(), autoscaler_.get()};
  for (Controller* controller : order) {
    if (controller->wakeup().soonest() <= cluster().now()) return controller;
  }
  return nullptr;
}

Wakeup Simulation::wakeup() const {
  Wakeup next = control_plane_.wakeup();
  next.include(port_.wakeup());
  next.include(cloud_.wakeup());
  next.include(scheduler_->wakeup());
  next.include(autoscaler_->router().wakeup());
  next.include(autoscaler_->wakeup());
  return next;
}

void Simulation::settle() {
  size_limits_.check();
  int rounds = 0;
  while (Controller* controller = first_due()) {
    if (++rounds > kMostRoundsInAnInstant) {
      throw InputError({.message = fmt::format("the cluster does not settle {} after the start: its controllers keep "
                                               "undoing each other's work while no time passes",
                                               format_duration(elapsed())),
                        .fix = "look for pods that end as soon as they start, or report this with the input"});
    }
    controller->reconcile();
    if (port_.wants_restart()) restart();
  }
  if (availability_) availability_->sample();
  if (on_settled_) on_settled_();
}

void Simulation::restart() {
  scheduler_.reset();
  autoscaler_.reset();
  port_.drop_senders();
  for (const PodId id : cluster().pods().ids()) {
    if (!cluster()[id].assumed && cluster()[id].route == nullptr) continue;
    cluster().update(id, [](Pod& pod) {
      pod.assumed = false;
      pod.node_name = {};
      pod.route = nullptr;
    });
  }
  engine_seed_ = stable_mix(engine_seed_ + 1);
  start_engine();
}

void Simulation::run_until(Instant end) {
  settle();
  check_length(cluster(), start_, end);
  while (cluster().now() < end) {
    if (++instants_ > input_limits::kInstantsPerRun) {
      throw InputError(
          {.message = fmt::format("after {} the cluster has changed at {} moments, which is Stowage's limit",
                                  format_duration(elapsed()), input_limits::kInstantsPerRun),
           .fix = "simulate a shorter time"});
    }
    cluster().set_now(std::min(end, wakeup().soonest()));
    settle();
  }
}

bool Simulation::run_until_quiet() {
  settle();
  check_completions(cluster(), std::nullopt);
  const Instant latest = cluster().now() + kLongestWaitBesidePeriodicWork;
  for (int instants = 0; instants < kMostInstantsUntilQuiet; ++instants) {
    const Wakeup next = wakeup();
    if (next.work == kNever) return true;
    if (next.periodic < next.work && next.periodic > latest) return false;
    cluster().set_now(next.soonest());
    settle();
  }
  return false;
}

}  // namespace stowage
