#pragma once

#include <vector>

namespace stowage::planner {

// The weights, none negative, with the largest sum such that no row's weighted sum is above one.
// No entry is negative, and every column has one that is not zero.
std::vector<double> solve_packing_lp(std::vector<std::vector<double>> rows);

}  // namespace stowage::planner
