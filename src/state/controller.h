#pragma once

#include <algorithm>

#include "base/time.h"

namespace stowage {

// The time at which a controller next has work. A time that has passed means at once.
struct Requeue {
  Instant work = kNever;
  // Work that recurs for ever, such as a CronJob. It runs while the clock moves, but does not keep it moving.
  Instant periodic = kNever;

  Instant soonest() const { return std::min(work, periodic); }
  void include(const Requeue& other) {
    work = std::min(work, other.work);
    periodic = std::min(periodic, other.periodic);
  }
};

// A part of the engine that reacts to the cluster. It observes changes, says when it is due, and is then asked to
// reconcile. It never sleeps, does I/O or reads a clock, so the same code runs simulated and live.
// A new controller finds its work in the cluster as it stands, which is also how it survives a restart.
class Controller {
 public:
  virtual ~Controller() = default;

  // Cheap: it is asked after every step.
  virtual Requeue requeue() const = 0;
  virtual void reconcile() = 0;
};

}  // namespace stowage
