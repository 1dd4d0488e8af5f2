#pragma once

#include <vector>

namespace stowage::plan {

// The weights, none negative, with the largest sum such that no row's weighted sum is above one.
// No entry is negative, and every column has one that is not zero.
std::vector<double> largest_sum_within(std::vector<std::vector<double>> rows);

}  // namespace stowage::plan
