#include "plan/strictest_mix.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "plan/simplex.h"

namespace stowage::plan {

MeasureMix strictest_mix(const Market& market, const std::vector<const Measure*>& measures, double highest_price) {
  std::vector<size_t> offers;
  std::vector<std::vector<double>> worth;  // of a dollar, by offer and measure
  for (size_t offer = 0; offer < market.offers.size(); ++offer) {
    const double price = market.offers[offer].price;
    if (price > highest_price) continue;
    offers.push_back(offer);
    std::vector<double>& row = worth.emplace_back();
    for (const Measure* measure : measures) row.push_back(measure->gives[offer] / measure->needs / price);
  }
  MeasureMix mix{std::vector<double>(market.offers.size()), HUGE_VAL};
  for (size_t m = 0; m < measures.size(); ++m) {
    if (std::ranges::all_of(worth, [&](const std::vector<double>& row) { return row[m] == 0; })) return mix;
  }

  const std::vector<double> weights = largest_sum_within(worth);
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (size_t i = 0; i < offers.size(); ++i) {
    const double for_a_dollar = std::inner_product(weights.begin(), weights.end(), worth[i].begin(), 0.0) / total;
    mix.gives[offers[i]] = for_a_dollar * market.offers[offers[i]].price;
    if (for_a_dollar > 0) mix.least_cost = std::min(mix.least_cost, 1 / for_a_dollar);
  }
  return mix;
}

}  // namespace stowage::plan
