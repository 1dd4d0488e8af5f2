#pragma once

#include <cmath>
#include <memory>
#include <optional>
#include <vector>

#include "planner/failure_simulation.h"

namespace stowage::planner {

// Simulates a mix as `simulate` would: its nodes are ready, the workload is applied, and the pools may grow.
class MixSimulation {
 public:
  struct Setup {
    const WorkloadSnapshot& workload_snapshot;
    const Offerings& offerings;
    const Options& options;
    int pods = 0;  // that must be placed
    uint64_t seed_offset = 0;
  };

  // The pools may grow to `most`. It gives up once the nodes that they have asked for cost `give_up_at`.
  MixSimulation(const Setup& setup, const PoolMix& mix, std::span<const int> most, double give_up_at = HUGE_VAL);
  ~MixSimulation();

  bool placed_all() const;
  // Tries the losses of a node or a zone that --survive asks for.
  bool survives_losses();
  // Tries the loss of all spot nodes. Afterwards only the cost and the stranded pods are meaningful.
  bool survives_spot_loss();

  double cost() const;  // of an hour
  const std::vector<NodePool>& pools() const { return pools_; }
  // The result is by pool, then by the environment's zone.
  std::vector<int> nodes_by_zone() const;
  const std::vector<int>& peaks() const { return peaks_; }
  // Says for each pool whether more of it would help a pod that found no node.
  std::vector<bool> wanted_pools() const;
  const std::map<WorkloadName, int>& stranded() const { return stranded_; }
  // The simulation's effort so far, in which placing a pod counts as one.
  int64_t work() const;
  const Cluster& cluster() const { return input_->cluster; }

 private:
  class PlacedPodCounter;

  const NodePool& live_pool(size_t place) const;
  bool take(const FailureResult& failure);
  bool survives_simulated_losses();

  const Setup& setup_;
  std::vector<NodePool> pools_;
  std::unique_ptr<sim::SimulationInput> input_;
  std::unique_ptr<PlacedPodCounter> counter_;
  std::optional<sim::Simulation> simulation_;
  std::vector<int> peaks_;
  size_t first_nodes_;
  bool gave_up_ = false;
  PodId unplaced_;
  std::map<WorkloadName, int> stranded_;
  int64_t work_of_losses_ = 0;
};

}  // namespace stowage::planner
