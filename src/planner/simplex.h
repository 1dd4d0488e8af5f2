#pragma once

#include <vector>

namespace stowage::planner {

// Maximises the sum of x subject to `rows` * x <= 1 and x >= 0, by the simplex method, and returns x. No entry may be
// negative, and every column needs one that is not zero.
std::vector<double> solve_packing_lp(std::vector<std::vector<double>> rows);

}  // namespace stowage::planner
