#include "scheduler/fast/quick_scores.h"

#include <gtest/gtest.h>

#include "base/random.h"
#include "model/well_known.h"
#include "scheduler/plugins/node_resources.h"

namespace stowage::test {
namespace {

using scheduler::QuickScores;

// An amount that is a whole percentage of `whole`, or off one by anything from a millionth of a point to a point.
int64_t near_a_percentage(Random& random, int64_t whole) {
  const int64_t off = (whole / 100 >> random.between(0, 20)) * random.between(-1, 1);
  return std::max<int64_t>(whole / 100 * random.between(0, 102) + off, 0);
}

TEST(QuickScores, AreThePluginsScoresOrAreSaidToBeUnsure) {
  Random random(1, "quick scores");
  const std::optional<KubernetesVersion> versions[] = {KubernetesVersion::parse("1.34"),
                                                       KubernetesVersion::parse("1.36")};
  const std::vector<WeightedResource> balanced{{known::kCpu}, {known::kMemory}};
  int exact = 0;
  int doubted = 0;
  for (int trial = 0; trial < 40'000; ++trial) {
    NodeInfo node;
    PodRequests pod;
    for (int64_t Resources::*resource : {&Resources::milli_cpu, &Resources::memory}) {
      node.allocatable.*resource = (int64_t{random.between(1, 2600)} << random.between(0, 24)) * 100;
      const int64_t with_pod = near_a_percentage(random, node.allocatable.*resource);
      pod.resources.*resource = random.chance(0.1) ? 0 : static_cast<int64_t>(random.below(with_pod + 1));
      node.requested.*resource = with_pod - pod.resources.*resource;
    }
    node.scoring = {node.requested.milli_cpu + random.between(0, 1) * int64_t{100}, node.requested.memory};
    pod.as_incoming = {pod.resources.milli_cpu, pod.resources.memory};
    const scheduler::ResourceScoring scoring{
        random.chance(0.5), random.chance(0.5), random.between(1, 100), random.between(1, 100), 1000, 1};
    const ScoringStrategy strategy{
        .type = scoring.most_allocated ? ScoringStrategy::Type::kMostAllocated : ScoringStrategy::Type::kLeastAllocated,
        .resources = {{known::kCpu, scoring.cpu_weight}, {known::kMemory, scoring.memory_weight}}};
    const auto balance = [&](const PodRequests& with, bool as_improvement) {
      return scheduler::balance_score(balanced, with, node,
                                      versions[as_improvement ? 1 : 0].value_or(KubernetesVersion()));
    };

    QuickScores quick;
    quick.resize(QuickScores::kBlock);
    const size_t slot = random.below(QuickScores::kBlock);
    quick.set(slot, node, static_cast<int32_t>(balance({}, false)));
    std::array<int32_t, QuickScores::kBlock> scores{};
    std::vector<size_t> unsure;
    quick.score(scoring, pod, BitSet({1}), scores, unsure);
    ++(unsure.empty() ? exact : doubted);
    if (!unsure.empty()) continue;

    const auto lacks = [&](int64_t Resources::*resource) {
      return pod.resources.*resource > std::max<int64_t>(node.allocatable.*resource - node.requested.*resource, 0);
    };
    const int64_t score = 1000 * scheduler::fit_score(strategy, pod, node) + balance(pod, scoring.scores_improvement);
    ASSERT_EQ(scores[slot], lacks(&Resources::milli_cpu) || lacks(&Resources::memory) ? scheduler::kNoFit : score)
        << "trial " << trial;
    ASSERT_EQ(scores[(slot + 1) % scores.size()], scheduler::kNoFit);
  }
  EXPECT_GT(exact, 4000);
  EXPECT_GT(doubted, 4000);
}

}  // namespace
}  // namespace stowage::test
