#include "base/bit_set.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <iterator>

#include "base/random.h"

namespace stowage {
namespace {

using BitList = std::vector<uint32_t>;

BitList members_of(const BitSet& set) {
  BitList members;
  set.for_each([&](uint32_t member) { members.push_back(member); });
  return members;
}

// The places of random values that are below a bound, both ways.
std::pair<BitSet, BitList> random_bits(Random& random) {
  std::vector<int64_t> values(random.below(200));
  BitList below;
  for (uint32_t i = 0; i < values.size(); ++i) {
    values[i] = random.between(-3, 3);
    if (values[i] < -1) below.push_back(i);
  }
  BitSet set;
  set.insert(300);
  set.assign_below(values, -1);
  return {set, below};
}

TEST(BitSet, CountsTheMembersOfARange) {
  BitSet set;
  for (const size_t position : {0U, 63U, 64U, 200U}) set.insert(position);
  struct Case {
    const char* name;
    size_t from;
    size_t to;
    int64_t members;
  };
  const Case cases[] = {
      {"an empty range", 63, 63, 0},       {"the end is left out", 0, 63, 1}, {"across two words", 63, 65, 2},
      {"beyond the last word", 1, 999, 3}, {"wholly beyond it", 500, 999, 0},
  };
  for (const Case& c : cases) EXPECT_EQ(set.count(c.from, c.to), c.members) << c.name;
}

TEST(BitSet, AgreesWithSortedListsWhateverTheirLengths) {
  Random random(1, "bits");
  for (int trial = 0; trial < 200; ++trial) {
    const auto [a, in_a] = random_bits(random);
    const auto [b, in_b] = random_bits(random);
    ASSERT_EQ(members_of(a), in_a);
    ASSERT_EQ(a.count(), std::ssize(in_a));
    for (int64_t i = 0; i < std::ssize(in_a); ++i) ASSERT_EQ(a.nth(i), in_a[i]);

    BitList either;
    BitList both;
    BitList only_a;
    std::ranges::set_union(in_a, in_b, std::back_inserter(either));
    std::ranges::set_intersection(in_a, in_b, std::back_inserter(both));
    std::ranges::set_difference(in_a, in_b, std::back_inserter(only_a));
    ASSERT_EQ(members_of(BitSet(a) |= b), either);
    ASSERT_EQ(members_of(BitSet(a) &= b), both);
    ASSERT_EQ(members_of(BitSet(a) -= b), only_a);
  }
}

TEST(BitSet, AWalkKeepsToItsRangeAndStopsWhenTold) {
  BitSet set;
  for (const size_t member : {3U, 63U, 64U, 130U, 131U}) set.insert(member);
  BitList seen;
  const auto stops_at_130 = [&](uint32_t member) { return seen.emplace_back(member) == 130; };
  EXPECT_FALSE(set.any_of(4, 130, stops_at_130));
  EXPECT_TRUE(set.any_of(64, 999, stops_at_130));
  EXPECT_EQ(seen, (BitList{63, 64, 64, 130}));
}

}  // namespace
}  // namespace stowage
