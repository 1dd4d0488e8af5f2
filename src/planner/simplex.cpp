#include "planner/simplex.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "base/check.h"

namespace stowage::planner {
namespace {

constexpr double kNegligible = 1e-10;
// Against cycling. Every step is feasible, so stopping early only gives a smaller sum.
constexpr int kMaxPivots = 2000;

// Swaps the variable of a row for that of a column, in a tableau that has no slack columns.
void pivot(std::vector<std::vector<double>>& table, size_t row, size_t column) {
  std::vector<double>& leaving = table[row];
  const double scale = 1 / leaving[column];
  leaving[column] = 1;
  for (double& entry : leaving) entry *= scale;
  for (std::vector<double>& other : table) {
    if (&other == &leaving) continue;
    const double factor = std::exchange(other[column], 0);
    for (size_t i = 0; i < other.size(); ++i) other[i] -= factor * leaving[i];
  }
}

}  // namespace

std::vector<double> solve_packing_lp(std::vector<std::vector<double>> rows) {
  STOWAGE_CHECK(!rows.empty());
  const size_t limits = rows.size();
  const size_t columns = rows.front().size();
  double largest = 0;
  for (const std::vector<double>& row : rows) largest = std::max(largest, *std::ranges::max_element(row));
  STOWAGE_CHECK(largest > 0);
  for (std::vector<double>& row : rows) {
    for (double& entry : row) entry /= largest;
    row.push_back(1);
  }
  rows.emplace_back(columns, -1).push_back(0);
  std::vector<size_t> variables(columns + limits);  // of the columns, then of the rows
  std::iota(variables.begin(), variables.end(), 0);

  for (int pivots = 0; pivots < kMaxPivots; ++pivots) {
    const std::vector<double>& gains = rows.back();
    const auto column = static_cast<size_t>(std::min_element(gains.begin(), gains.end() - 1) - gains.begin());
    if (gains[column] > -kNegligible) break;
    const auto headroom = [&](size_t row) { return rows[row].back() / rows[row][column]; };
    std::optional<size_t> tightest;
    for (size_t row = 0; row < limits; ++row) {
      if (rows[row][column] > kNegligible && (!tightest || headroom(row) < headroom(*tightest))) tightest = row;
    }
    if (!tightest) break;
    pivot(rows, *tightest, column);
    std::swap(variables[column], variables[columns + *tightest]);
  }

  std::vector<double> weights(columns);
  for (size_t row = 0; row < limits; ++row) {
    if (variables[columns + row] < columns)
      weights[variables[columns + row]] = std::max(0.0, rows[row].back()) / largest;
  }
  return weights;
}

}  // namespace stowage::planner
