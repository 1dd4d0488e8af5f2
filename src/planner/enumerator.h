#pragma once

#include <functional>
#include <vector>

#include "planner/capacity_constraints.h"

namespace stowage::planner {

// Enumerates, by branch and bound, the ways to complete a mix within a cost that may meet the constraints.
class MixEnumerator {
 public:
  struct Task {
    PoolMix kept;
    size_t new_pools = 1;  // each of a different offering
    double below = 0;      // the cost of the whole; a visitor may lower it
    int max_sizes = 0;     // tried for each pool; the last then takes all that the cost allows. Zero: every size
    int64_t steps = 0;     // left to spend
  };
  using Visitor = std::function<void(const PoolMix&, Task&)>;

  // The new pools are of the `allowed` offerings.
  MixEnumerator(const CapacityConstraints& constraints, std::vector<size_t> allowed);

  // Returns whether it has visited every such mix.
  bool run(Task& task, const Visitor& visit);

 private:
  struct Sizes {
    int least = 1;
    int most = 0;
  };

  void extend(size_t first, size_t depth, double spent);
  // Returns the sizes that leave enough money for what the later offerings must make up. The last pool has no later
  // ones.
  Sizes sizes_worth_trying(size_t place, size_t depth, double money) const;

  const CapacityConstraints& constraints_;
  std::vector<size_t> allowed_;                 // the best value first
  std::vector<std::vector<double>> best_rate_;  // by place and constraint: the most for a dollar, from there on

  Task* task_ = nullptr;
  const Visitor* visit_ = nullptr;
  PoolMix mix_;
  std::vector<std::vector<double>> lacks_;  // by depth and constraint
  bool is_complete_ = true;
};

// Returns a cost that no cluster of these offerings undercuts, in any number of pools and however well packed. `known`
// is the cost of a feasible mix.
double lower_bound(const CapacityConstraints& constraints, double known);

std::vector<size_t> every_offering(const Offerings& offerings);

}  // namespace stowage::planner
