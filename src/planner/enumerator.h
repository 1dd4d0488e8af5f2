#pragma once

#include <functional>
#include <vector>

#include "planner/capacity_constraints.h"

namespace stowage::planner {

// Lists the ways to complete a pool mix within a cost, passing over those that lack in some constraint.
class Enumerator {
 public:
  struct Task {
    PoolMix kept;
    size_t pool_sizes = 1;  // to add, each of another offer
    double below = 0;       // the cost of the whole; a visitor may lower it
    int most_sizes = 0;     // tried for each lot; the last then takes all that the cost allows. Zero: every size
    int64_t steps = 0;      // left to spend
  };
  using Visitor = std::function<void(const PoolMix&, Task&)>;

  // It adds lots of these offers.
  Enumerator(const CapacityConstraints& constraints, std::vector<size_t> offers);

  // Whether it has seen every one.
  bool run(Task& task, const Visitor& visit);

 private:
  struct Sizes {
    int least = 1;
    int most = 0;
  };

  void extend(size_t first, size_t depth, double spent);
  // Those that leave enough money for what the later offers must make up. None are later than the last lot.
  Sizes sizes_worth_trying(size_t place, size_t depth, double money) const;

  const CapacityConstraints& constraints_;
  std::vector<size_t> offers_;                  // the best value first
  std::vector<std::vector<double>> best_rate_;  // by place and constraint: the most for a dollar, from there on

  Task* task_ = nullptr;
  const Visitor* visit_ = nullptr;
  PoolMix pool_mix_;
  std::vector<std::vector<double>> lacks_;  // by depth and constraint
  bool is_complete_ = true;
};

// No cluster of the market's machines, in any number of pools and however well packed, costs less.
// One that holds is known to cost `known`.
double lower_bound(const CapacityConstraints& constraints, double known);

std::vector<size_t> every_offer(const Offerings& offerings);

}  // namespace stowage::planner
