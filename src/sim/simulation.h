#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "autoscaler/autoscaler.h"
#include "sim/availability.h"
#include "sim/cloud.h"
#include "sim/memory_port.h"
#include "sim/run_limits.h"
#include "sim/world.h"
#include "workloads/control_plane.h"

namespace stowage {

// The event loop: runs a world's controllers on a virtual clock, which jumps to whatever is due next.
// Each call that runs them throws InputError if an instant never settles, or past one of the run's limits.
class Simulation {
 public:
  // `world` must outlive it.
  Simulation(World& world, AutoscalerOptions autoscaler);

  // Does all that is due now.
  void settle();
  void run_until(Instant end);
  // Runs until only periodic things remain due. False if it gave up on a cluster that keeps changing.
  bool run_until_quiet();
  Wakeup wakeup() const;

  Instant start() const { return start_; }
  Duration elapsed() const { return world_.cluster.now() - start_; }

  // Whoever changes the cluster through these then calls `settle`.
  World& world() { return world_; }
  Cluster& cluster() { return world_.cluster; }
  ControlPlane& control_plane() { return control_plane_; }
  Cloud& cloud() { return cloud_; }
  const AutoscalerOptions& autoscaler_options() const { return autoscaler_options_; }
  NodeGroups& node_groups() { return autoscaler_->groups(); }

  // Begins to follow the workloads' available pods.
  const AvailabilityRecorder& record_availability() { return availability_.emplace(cluster()); }

  void set_faults(const PortFaults& faults) { port_.set_faults(faults); }
  // `listener` is called each time the cluster has settled.
  void on_settled(std::function<void()> listener) { on_settled_ = std::move(listener); }

 private:
  Controller* first_due();
  void start_engine();
  void restart();

  World& world_;
  AutoscalerOptions autoscaler_options_;
  Instant start_;
  uint64_t engine_seed_;
  SizeLimits size_limits_;
  int64_t instants_ = 0;
  ControlPlane control_plane_;
  Cloud cloud_;
  MemoryPort port_;
  std::unique_ptr<Controller> scheduler_;
  std::unique_ptr<Autoscaler> autoscaler_;
  std::optional<AvailabilityRecorder> availability_;
  std::function<void()> on_settled_;
};

}  // namespace stowage
