#pragma once

#include <vector>

#include "planner/capacity_constraints.h"

namespace stowage::planner {

// A weighted mean of constraints, which is a constraint too.
struct LpLowerBound {
  std::vector<double> gives;  // by offer
  double least_cost = 0;      // of enough of it, in fractions of nodes
};

// The mix that costs most to meet with the offers up to a price. The cost is read off the mix itself, so it is a true
// bound however well the mix was chosen.
LpLowerBound lp_lower_bound(const Offerings& offerings, const std::vector<const CapacityConstraint*>& constraints,
                            double highest_price);

}  // namespace stowage::planner
