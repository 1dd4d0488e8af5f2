#include "base/symbol.h"

#include <gtest/gtest.h>

#include <string>

namespace stowage {
namespace {

TEST(Symbol, IsFoundOnlyOnceItIsInternedAndKeepsItsText) {
  EXPECT_EQ(Symbol::find(""), Symbol{});
  EXPECT_EQ(Symbol::find("a text of this test"), std::nullopt);
  const Symbol first("a text of this test");
  const std::string_view text = first.view();
  for (int i = 0; i < 10'000; ++i) ASSERT_EQ(Symbol("n" + std::to_string(i)).view(), "n" + std::to_string(i));
  EXPECT_EQ(Symbol::find("a text of this test"), first);
  EXPECT_EQ(text, "a text of this test");
}

}  // namespace
}  // namespace stowage
