#pragma once

#include <map>
#include <optional>
#include <vector>

#include "planner/capacity_constraints.h"
#include "planner/mix_simulation.h"

namespace stowage::planner {

// A pool mix that holds.
struct FeasibleMix {
  PoolMix start;
  PoolMix end;  // the same offers, once the autoscaler is done
  double cost = 0;
  std::vector<int> peaks;

  // Those that the autoscaler adds, and removes again once it has packed the pods closer.
  int passing_nodes() const;
  bool has_grown() const { return start != end || passing_nodes() > 0; }
  // Cheaper; else without growth; else with fewer passing nodes; else with fewer pools.
  bool beats(const FeasibleMix& other) const;
};

// Tries pool mixes, each once, and keeps the best answer for each mix of offers.
class MixEvaluator {
 public:
  struct Result {
    bool holds = false;
    double cost = 0;
    std::vector<bool> wanted_pools;  // if it does not hold
  };
  using Mix = std::vector<size_t>;

  MixEvaluator(const MixSimulation::Setup& setup, const CapacityConstraints& constraints, bool may_grow)
      : setup_(setup), constraints_(constraints), may_grow_(may_grow) {}

  // One that grows to `give_up_at` counts as not holding.
  const Result& examine(const PoolMix& pool_mix, double give_up_at);
  bool has_examined(const PoolMix& pool_mix) const { return results_.contains(pool_mix); }
  bool may_grow() const { return may_grow_; }

  const FeasibleMix* best() const { return best_ ? &*best_ : nullptr; }
  const FeasibleMix* best_of(const PoolMix& pool_mix) const;
  const std::map<Mix, FeasibleMix>& answers() const { return answers_; }
  int failures_of(const PoolMix& pool_mix) const;
  int trials() const { return static_cast<int>(results_.size()); }
  int64_t work() const { return work_; }

 private:
  void keep(FeasibleMix answer);

  const MixSimulation::Setup& setup_;
  const CapacityConstraints& constraints_;
  bool may_grow_;
  std::map<PoolMix, Result> results_;
  Result too_large_;
  std::map<Mix, FeasibleMix> answers_;
  std::map<Mix, int> failures_;
  std::optional<FeasibleMix> best_;
  int64_t work_ = 0;
};

MixEvaluator::Mix mix_of(const PoolMix& pool_mix);
// A limit for each pool that it does not meet; without growth, its size.
std::vector<int> open_limits(const PoolMix& pool_mix, bool may_grow);

}  // namespace stowage::planner
