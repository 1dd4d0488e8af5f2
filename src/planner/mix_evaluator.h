#pragma once

#include <map>
#include <optional>
#include <vector>

#include "planner/capacity_constraints.h"
#include "planner/mix_simulation.h"

namespace stowage::planner {

// A mix that runs every pod in a simulation, and survives the losses that were asked for.
struct FeasibleMix {
  PoolMix start;
  PoolMix end;  // the same offerings, once the autoscaler is done
  double cost = 0;
  std::vector<int> peaks;

  // Counts the nodes that the autoscaler adds, and removes again once it has packed the pods closer.
  int transient_nodes() const;
  bool has_grown() const { return start != end || transient_nodes() > 0; }
  // The cheaper mix wins, then the one without growth, then the one with fewer transient nodes, then fewer pools.
  bool beats(const FeasibleMix& other) const;
};

// Simulates each mix once, and keeps the best solution for each set of offerings.
class MixEvaluator {
 public:
  struct Result {
    bool is_feasible = false;
    double cost = 0;
    std::vector<bool> wanted_pools;  // if it is not feasible
  };
  using OfferingSet = std::vector<size_t>;

  MixEvaluator(const MixSimulation::Setup& setup, const CapacityConstraints& constraints, bool may_grow)
      : setup_(setup), constraints_(constraints), may_grow_(may_grow) {}

  // A mix that grows to a cost of `give_up_at` counts as infeasible.
  const Result& evaluate(const PoolMix& mix, double give_up_at);
  bool has_evaluated(const PoolMix& mix) const { return results_.contains(mix); }
  bool may_grow() const { return may_grow_; }

  const FeasibleMix* best() const { return best_ ? &*best_ : nullptr; }
  const FeasibleMix* best_of(const PoolMix& mix) const;
  const std::map<OfferingSet, FeasibleMix>& solutions() const { return solutions_; }
  int failures_of(const PoolMix& mix) const;
  int mixes_simulated() const { return static_cast<int>(results_.size()); }
  int64_t work() const { return work_; }

 private:
  void keep(FeasibleMix solution);

  const MixSimulation::Setup& setup_;
  const CapacityConstraints& constraints_;
  bool may_grow_;
  std::map<PoolMix, Result> results_;
  Result too_large_;
  std::map<OfferingSet, FeasibleMix> solutions_;
  std::map<OfferingSet, int> failures_;
  std::optional<FeasibleMix> best_;
  int64_t work_ = 0;
};

MixEvaluator::OfferingSet offerings_of(const PoolMix& mix);
// Returns a maximum for each pool that is too high to matter; without growth, the pool's size.
std::vector<int> open_limits(const PoolMix& mix, bool may_grow);

// The results of a mix under other seeds, with which the scheduler breaks its ties differently.
struct SeedSensitivity {
  int seeds = 0;
  int dearer = 0;   // the runs that end at a higher cost
  int failing = 0;  // those that leave a pod Pending, at once or after a loss
  double highest_cost = 0;

  bool is_steady() const { return dearer == 0 && failing == 0; }
};

SeedSensitivity seed_sensitivity_of(const MixSimulation::Setup& setup, const FeasibleMix& solution,
                                    std::span<const int> limits);

}  // namespace stowage::planner
