#pragma once

#include "apiserver/bootstrap_controller.h"
#include "apiserver/registry.h"
#include "sim/history.h"

namespace stowage::apiserver {

// A simulation, the store that serves its objects, and the controllers that work on the store.
class Backend {
 public:
  // `input` must outlive it.
  Backend(sim::SimulationInput& input, const nodepools::AutoscalerOptions& autoscaler_options);

  // Does all that is due now, and brings the store up to date. Both throw InputError if the cluster never settles.
  void settle();
  void run_until(Instant end);
  // Takes a Scenario's step, and returns the failure of an `expect`. Throws InputError for a step that cannot be taken.
  std::optional<Diagnostic> take(const Step& step, Diagnostics& diagnostics);

  Instant now() const { return cluster.now(); }

  Cluster& cluster;
  const nodepools::AutoscalerOptions autoscaler;
  sim::Simulation simulation;
  Store store;
  StoreSync store_sync;
  RestStorage storage;
  StoreGarbageCollector collector;
  BootstrapController bootstrap;
  Registry registry;
  Duration skipped{0};  // by `wait` steps
  uint64_t steps_taken = 0;
  std::shared_ptr<sim::HistoryRecorder> history;  // if it is set, it is told of each step

 private:
  std::optional<Diagnostic> perform(const Step& step, Diagnostics& diagnostics);
};

}  // namespace stowage::apiserver
