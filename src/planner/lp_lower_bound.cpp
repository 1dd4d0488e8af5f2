#include "planner/lp_lower_bound.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "planner/simplex.h"

namespace stowage::planner {

LpLowerBound lp_lower_bound(const Offerings& offerings, const std::vector<const CapacityConstraint*>& constraints,
                            double highest_price) {
  std::vector<size_t> offers;
  std::vector<std::vector<double>> worth;  // of a dollar, by offer and constraint
  for (size_t offer = 0; offer < offerings.offers.size(); ++offer) {
    const double price = offerings.offers[offer].price;
    if (price > highest_price) continue;
    offers.push_back(offer);
    std::vector<double>& row = worth.emplace_back();
    for (const CapacityConstraint* constraint : constraints)
      row.push_back(constraint->gives[offer] / constraint->needs / price);
  }
  LpLowerBound mix{std::vector<double>(offerings.offers.size()), HUGE_VAL};
  for (size_t m = 0; m < constraints.size(); ++m) {
    if (std::ranges::all_of(worth, [&](const std::vector<double>& row) { return row[m] == 0; })) return mix;
  }

  const std::vector<double> weights = solve_packing_lp(worth);
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (size_t i = 0; i < offers.size(); ++i) {
    const double for_a_dollar = std::inner_product(weights.begin(), weights.end(), worth[i].begin(), 0.0) / total;
    mix.gives[offers[i]] = for_a_dollar * offerings.offers[offers[i]].price;
    if (for_a_dollar > 0) mix.least_cost = std::min(mix.least_cost, 1 / for_a_dollar);
  }
  return mix;
}

}  // namespace stowage::planner
