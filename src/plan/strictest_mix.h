#pragma once

#include <vector>

#include "plan/measures.h"

namespace stowage::plan {

// A weighted mean of measures, which is a measure too.
struct MeasureMix {
  std::vector<double> gives;  // by offer
  double least_cost = 0;      // of enough of it, in fractions of nodes
};

// The mix that costs most to meet with the offers up to a price. The cost is read off the mix itself, so it is a true
// bound however well the mix was chosen.
MeasureMix strictest_mix(const Market& market, const std::vector<const Measure*>& measures, double highest_price);

}  // namespace stowage::plan
