#pragma once

#include "apiserver/furnisher.h"
#include "apiserver/registry.h"

namespace stowage::api {

// A simulation, and the store that shows it.
class Backend {
 public:
  // `world` must outlive it.
  Backend(World& world, const AutoscalerOptions& autoscaler_options);

  // Does all that is due now, and brings the store up to date. Both throw InputError if the cluster never settles.
  void settle();
  void run_until(Instant end);
  // Gives what was found instead, for an `expect` that fails. Throws InputError for a step that cannot be taken.
  std::optional<Problem> take(const Step& step, Diagnostics& diagnostics);

  Instant now() const { return cluster.now(); }

  Cluster& cluster;
  const AutoscalerOptions autoscaler;
  Simulation simulation;
  Store store;
  Publisher publisher;
  Objects objects;
  Collector collector;
  Furnisher furnisher;
  Registry registry;
  Duration skipped{0};  // by `wait` steps
  uint64_t steps_taken = 0;
};

}  // namespace stowage::api
