#include "cloudprovider/resize_plan.h"

#include <gtest/gtest.h>

#include "base/format.h"
#include "cloudprovider/mock_groups.h"

namespace stowage {
namespace {

// "-2 m0": the delta and the machines that go.
std::string told(const cloudprovider::StepOrResult& plan) {
  constexpr std::array kOutcomes{"done", "gone", "not now", "refused", "unknown"};
  if (const auto* outcome = std::get_if<ActionResult>(&plan)) return kOutcomes.at(static_cast<size_t>(*outcome));
  std::string text = fmt::format("{:+}", std::get<cloudprovider::CloudStep>(plan).delta);
  for (const cloudprovider::CloudMachine& machine : std::get<cloudprovider::CloudStep>(plan).machines)
    text += " " + machine.id;
  return text;
}

TEST(CloudSteps, GrowthAsksOnlyForWhatTheCloudHasNotBeenAsked) {
  EXPECT_EQ(told(cloudprovider::plan_growth(mock_group(1, ""), 2, 3)), "+2");
  EXPECT_EQ(told(cloudprovider::plan_growth(mock_group(2, ""), 2, 3)), "+1");
  EXPECT_EQ(told(cloudprovider::plan_growth(mock_group(4, ""), 2, 3)), "done");
  EXPECT_EQ(told(cloudprovider::plan_growth(mock_group(0, ""), 2, 3)), "+2");
  EXPECT_EQ(told(cloudprovider::plan_growth(mock_group(8, ""), 2, 10)), "refused");
}

TEST(CloudSteps, AWithdrawalNeverTakesANode) {
  struct Case {
    const char* name;
    int target;
    const char* machines;
    int count;
    int wanted;
    const char* step;
    std::vector<std::string> overdue = {};
  };
  const Case cases[] = {
      {"failed launches first", 4, "RSF", 1, 3, "-1 m2"},
      {"then what has no machine", 4, "RSF", 2, 2, "-2 m2"},
      {"an overdue machine before that", 4, "RSF", 2, 2, "-2 m2 m1", {"m1"}},
      {"no more than that", 4, "RSF", 4, 0, "-3 m2 m1", {"m1"}},
      {"not a machine that still has time", 3, "RSS", 2, 1, "-1 m2", {"m2"}},
      {"not an overdue one that has registered since", 2, "RS", 1, 1, "refused", {"m0"}},
      {"not a node that only the cloud has seen", 2, "RU", 1, 1, "refused"},
      {"not the failed surge of a rollout", 2, "RRF", 1, 1, "refused"},
      {"not one that is leaving", 2, "RL", 1, 1, "-1"},
      {"not twice", 2, "RS", 1, 2, "done"},
  };
  for (const Case& c : cases) {
    EXPECT_EQ(told(cloudprovider::plan_withdrawal(mock_group(c.target, c.machines), c.count, c.wanted, c.overdue)),
              c.step)
        << c.name;
  }
}

TEST(CloudSteps, ADeletionIsMadeOnceAndWithinTheLimits) {
  const NodeId first = mock_group(1, "R").machines.front().node;
  EXPECT_EQ(told(cloudprovider::plan_deletion(mock_group(2, "RR"), first, 1)), "-1 m0");
  EXPECT_EQ(told(cloudprovider::plan_deletion(mock_group(2, "RR"), first, 2)), "refused");
  EXPECT_EQ(told(cloudprovider::plan_deletion(mock_group(1, "RR"), first, 0)), "not now");
  EXPECT_EQ(told(cloudprovider::plan_deletion(mock_group(1, "LR"), first, 0)), "done");
  EXPECT_EQ(told(cloudprovider::plan_deletion(mock_group(2, "SR"), first, 0)), "gone");
}

}  // namespace
}  // namespace stowage
