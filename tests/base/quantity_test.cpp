#include "base/quantity.h"

#include <gtest/gtest.h>

#include <limits>

namespace stowage {
namespace {

TEST(Quantity, ReadsEveryLegalSpellingAndPrintsItCanonically) {
  struct Case {
    const char* text;
    int64_t milli;
    const char* canonical;
  };
  const Case cases[] = {
      {"0", 0, "0"},
      {"0.5", 500, "500m"},
      {".5", 500, "500m"},
      {"5.", 5000, "5"},
      {"+2", 2000, "2"},
      {"-100m", -100, "-100m"},
      {"1000m", 1000, "1"},
      {"2000", 2'000'000, "2k"},
      {"100u", 1, "100u"},
      {"0.0000000001", 1, "1n"},
      {"1.5Gi", 1'610'612'736'000, "1536Mi"},
      {"1024Mi", 1'073'741'824'000, "1Gi"},
      {"0.5Ki", 512'000, "512"},
      {"1.1Ki", 1'126'400, "1126400m"},
      {"129e6", 129'000'000'000, "129e6"},
      {"12E+2", 1'200'000, "1200"},
      {"1e-3", 1, "1e-3"},
      {"128974848", 128'974'848'000, "128974848"},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.text);
    const Quantity quantity = Quantity::parse(c.text).value();
    EXPECT_EQ(quantity.milli(), c.milli);
    EXPECT_EQ(quantity.str(), c.canonical);
  }
}

TEST(Quantity, RefusesWhatKubernetesRefuses) {
  for (const char* text : {"", "1GB", "1gi", "1K", "1 Gi", "1,5", "1.2.3", "1e", "1e1.5", "1e+-1", "--1", "abc"}) {
    EXPECT_FALSE(Quantity::parse(text)) << text;
  }
}

TEST(Quantity, StopsAtTheLargestValueInsteadOfOverflowing) {
  for (const char* text : {"8Ei", "1e999999999", "99999999999999999999999999999999999999999999Ei"}) {
    EXPECT_EQ(Quantity::parse(text).value().value(), std::numeric_limits<int64_t>::max()) << text;
  }
}

TEST(Quantity, AddsExactlyAndRoundsOnlyWhenRead) {
  Quantity sum = Quantity::parse("200m").value();
  sum += Quantity::parse("200m").value();
  EXPECT_EQ(sum.value(), 1);
  EXPECT_EQ(Quantity::parse("1500u").value().rounded_to_milli().str(), "2m");
}

}  // namespace
}  // namespace stowage
