#include "state/pod_counts.h"

#include <gtest/gtest.h>

#include <map>

#include "base/random.h"

namespace stowage::test {
namespace {

TEST(PodCountsByNode, AgreesWithARecountHoweverSeldomItIsRead) {
  using BySlot = std::map<uint32_t, std::pair<int, int>>;
  for (const double chance_of_reading : {0.5, 0.02, 0.001}) {
    Random random(1, "counts");
    PodCountsByNode counts;
    std::vector<std::pair<uint32_t, bool>> pods;  // the slot, and whether it terminates
    for (int step = 0; step < 4000; ++step) {
      if (pods.empty() || random.chance(0.52)) {
        pods.emplace_back(random.below(60), random.chance(0.3));
        counts.add(pods.back().first, pods.back().second, +1);
      } else {
        if (random.chance(0.5)) std::swap(pods[random.below(pods.size())], pods.back());
        counts.add(pods.back().first, pods.back().second, -1);
        pods.pop_back();
      }
      if (!random.chance(chance_of_reading) && step < 3999) continue;
      BySlot expected;
      for (const auto& [slot, is_terminating] : pods) {
        ++expected[slot].first;
        expected[slot].second += is_terminating ? 0 : 1;
      }
      const int on_seven = counts.on(7).all;
      BySlot found;
      for (const auto& [slot, count] : counts) ASSERT_TRUE(found.try_emplace(slot, count.all, count.active).second);
      ASSERT_EQ(found, expected);
      ASSERT_EQ(on_seven, expected[7].first);
    }
  }
}

}  // namespace
}  // namespace stowage::test
