#include "base/time.h"

#include <gtest/gtest.h>

namespace stowage {
namespace {

TEST(Duration, ReadsAndPrints) {
  struct Case {
    const char* text;
    Duration duration;
    const char* compact;
    const char* as_go;
  };
  const Case cases[] = {
      {"0", 0s, "0s", "0s"},          {"250ms", 250ms, "0.25s", "250ms"},  {"90s", 90s, "1m30s", "1m30s"},
      {"15m", 15min, "15m", "15m0s"}, {"1.5h", 90min, "1h30m", "1h30m0s"}, {"1w1d", 192h, "8d", "192h0m0s"},
      {"-2m", -2min, "-2m", "-2m0s"},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.text);
    EXPECT_EQ(parse_duration(c.text), c.duration);
    EXPECT_EQ(format_duration(c.duration), c.compact);
    EXPECT_EQ(format_go_duration(c.duration), c.as_go);
  }
}

TEST(Duration, NeedsAUnitAndHasALimit) {
  for (const char* text : {"", "10", "m", "1.2.3s", "10 m", "5min", "1e3s", "300000w"}) {
    EXPECT_FALSE(parse_duration(text)) << text;
  }
}

TEST(Instant, ReadsAnyOffsetAndPrintsUtc) {
  EXPECT_EQ(format_instant(parse_instant("2026-03-01T01:30:05.25+02:00").value()), "2026-02-28T23:30:05Z");
  for (const char* text : {"", "2026-03-01", "infinite-future", "99999-01-01T00:00:00Z"}) {
    EXPECT_FALSE(parse_instant(text)) << text;
  }
}

}  // namespace
}  // namespace stowage
