#include "planner/simplex.h"

#include <gmock/gmock.h>

namespace stowage::test {
namespace {

TEST(PackingLp, FindsTheOptimum) {
  struct Case {
    const char* name;
    std::vector<std::vector<double>> rows;
    std::vector<double> want;
  };
  const Case cases[] = {
      {"one variable stops at its tightest row", {{2}, {4}, {1}}, {0.25}},
      {"one row goes to its cheapest column", {{4, 2, 5}}, {0, 0.5, 0}},
      {"independent rows are each filled", {{2, 0}, {0, 5}}, {0.5, 0.2}},
      {"two rows meet at a vertex", {{1, 2}, {3, 1}}, {0.2, 0.4}},
      {"a slack row changes nothing", {{1, 2}, {3, 1}, {1, 1}}, {0.2, 0.4}},
      {"a row of zeros changes nothing", {{0, 0}, {1, 2}, {3, 1}}, {0.2, 0.4}},
      {"three rows through one vertex do not cycle", {{1, 2}, {3, 1}, {2, 1.5}}, {0.2, 0.4}},
      {"a column that entered first leaves again", {{3, 1, 0}, {3, 0, 1}}, {0, 1, 1}},
      {"tiny entries are not taken for zero", {{1e-12, 2e-12}, {3e-12, 1e-12}}, {0.2e12, 0.4e12}},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    const double tolerance = 1e-9 * *std::ranges::max_element(c.want);
    EXPECT_THAT(planner::solve_packing_lp(c.rows), testing::Pointwise(testing::DoubleNear(tolerance), c.want));
  }
}

}  // namespace
}  // namespace stowage::test
