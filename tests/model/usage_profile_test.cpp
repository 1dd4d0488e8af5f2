#include "model/usage_profile.h"

#include <gtest/gtest.h>

namespace stowage {
namespace {

TEST(TimeSeries, GivesItsValueAndHowLongThatLasts) {
  const std::vector<TimeSeries::Point> points{{1h, 10}, {2h, 30}, {3h, 50}};
  struct Case {
    const char* name;
    TimeSeries curve;
    Duration elapsed;
    int64_t value;
    std::optional<Duration> until;
  };
  const Case cases[] = {
      {"before the first point", {points}, 0s, 10, 1h},
      {"just before a point", {points}, 2h - 1ms, 10, 2h},
      {"at a point", {points}, 2h, 30, 3h},
      {"after the last", {points}, 9h, 50, std::nullopt},
      {"the last runs into the next round", {points, 4h}, 4h + 30min, 50, 5h},
      {"in a later round", {points, 4h}, 10h, 30, 11h},
      {"on a slope", {points, std::nullopt, true}, 90min, 20, 90min + 1ms},
      {"on the slope back to the first", {points, 4h, true}, 4h, 30, 4h + 1ms},
      {"a last point on the period", {{{0h, 1}, {1h, 2}}, 1h}, 1h, 1, 2h},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.name);
    EXPECT_EQ(c.curve.at(c.elapsed), c.value);
    EXPECT_TRUE(c.curve.steady_until(c.elapsed) == c.until);
  }
}

}  // namespace
}  // namespace stowage
