#include "scheduler/fast/quick_scores.h"

#include <algorithm>
#include <cmath>

#include "base/vector_code.h"

namespace stowage::scheduler {
namespace {

// A percentage up to 100 is off by less than 4e-5: three roundings in the product, and up to three in sums.
constexpr float kDoubt = 1e-4F;

struct QuickPod {
  struct Amount {
    float requested;
    float scoring;
    float must_fit;  // 1, or 0 for a pod that wants none and so fits even where the resource is overdrawn
    float weight;
  };
  Amount cpu;
  Amount memory;
  float per_weight;
  int32_t fit_weight;
  int32_t balance_weight;
};

// For a percentage from 0 to 100. It lowers `margin` to the distance from the nearest whole number.
[[gnu::always_inline]] inline int32_t round_percent_down(float percent, float& margin) {
  const auto whole = static_cast<int32_t>(percent);
  margin = std::min(margin, 0.5F - std::abs(percent - static_cast<float>(whole) - 0.5F));
  return whole;
}

template <bool kMostAllocated>
[[gnu::always_inline]] inline float weighted_fit(const QuickScores::Resource& nodes, const QuickPod::Amount& pod,
                                                 size_t i, float& margin) {
  const float left = std::max(nodes.left[i] - pod.scoring * nodes.percent_per_unit[i], 0.0F);
  return static_cast<float>(round_percent_down(kMostAllocated ? 100 - left : left, margin)) * pod.weight;
}

// Returns whether every score is exact.
template <bool kMostAllocated, bool kScoresImprovement>
[[gnu::always_inline]] inline bool score_block(const QuickScores::Block& __restrict nodes, const QuickPod pod,
                                               int32_t* __restrict scores) {
  int32_t doubts = 0;
  for (size_t i = 0; i < QuickScores::kBlock; ++i) {
    const float cpu = nodes.cpu.requested[i] + pod.cpu.requested * nodes.cpu.percent_per_unit[i];
    const float memory = nodes.memory.requested[i] + pod.memory.requested * nodes.memory.percent_per_unit[i];
    const float room = 100 - std::max(cpu * pod.cpu.must_fit, memory * pod.memory.must_fit);
    float margin = room;
    const float weighted = weighted_fit<kMostAllocated>(nodes.cpu, pod.cpu, i, margin) +
                           weighted_fit<kMostAllocated>(nodes.memory, pod.memory, i, margin);
    const auto fit = static_cast<int32_t>((weighted + 0.5F) * pod.per_weight);
    int32_t balance =
        round_percent_down(100 - std::abs(std::min(cpu, 100.0F) - std::min(memory, 100.0F)) * 0.5F, margin);
    if constexpr (kScoresImprovement) balance = 50 + ((50 + balance - nodes.balance[i]) >> 1);
    const int32_t closed = (nodes.balance[i] >> 31) | (room < -kDoubt ? kNoFit : 0);
    scores[i] = (pod.fit_weight * fit + pod.balance_weight * balance) | closed;
    doubts |= (margin < kDoubt ? 1 : 0) & ~closed;
  }
  return doubts == 0;
}

STOWAGE_VECTOR_CODE bool score_block_as(const ResourceScoring& scoring, const QuickScores::Block& nodes,
                                        const QuickPod& pod, int32_t* scores) {
  if (scoring.scores_improvement) {
    return scoring.most_allocated ? score_block<true, true>(nodes, pod, scores)
                                  : score_block<false, true>(nodes, pod, scores);
  }
  return scoring.most_allocated ? score_block<true, false>(nodes, pod, scores)
                                : score_block<false, false>(nodes, pod, scores);
}

}  // namespace

void QuickScores::resize(size_t slots) {
  while (blocks_.size() * kBlock < slots) blocks_.emplace_back().balance.fill(kNoFit);
}

void QuickScores::set(size_t slot, const NodeInfo& node_info, int32_t balance) {
  Block& block = blocks_[slot / kBlock];
  const size_t i = slot % kBlock;
  const auto set_resource = [&](Resource& resource, int64_t allocatable, int64_t requested, int64_t scoring) {
    const double percent_per_unit = 100 / static_cast<double>(allocatable);
    resource.percent_per_unit[i] = static_cast<float>(percent_per_unit);
    resource.requested[i] = static_cast<float>(static_cast<double>(requested) * percent_per_unit);
    resource.left[i] = static_cast<float>(static_cast<double>(allocatable - scoring) * percent_per_unit);
  };
  set_resource(block.cpu, node_info.allocatable.milli_cpu, node_info.requested.milli_cpu, node_info.scoring.milli_cpu);
  set_resource(block.memory, node_info.allocatable.memory, node_info.requested.memory, node_info.scoring.memory);
  block.balance[i] = balance;
}

void QuickScores::score(const ResourceScoring& scoring, const PodRequests& pod, const BitSet& slots,
                        std::span<int32_t> scores, std::vector<size_t>& unsure) const {
  const auto amount = [](int64_t requested, int64_t for_scoring, int32_t weight) {
    return QuickPod::Amount{static_cast<float>(requested), static_cast<float>(for_scoring), requested > 0 ? 1.0F : 0.0F,
                            static_cast<float>(weight)};
  };
  const int32_t weights = scoring.cpu_weight + scoring.memory_weight;
  // Each is at most 100, so their weighted mean is never rounded across a whole number.
  STOWAGE_CHECK(weights <= 200);
  const QuickPod quick{amount(pod.resources.milli_cpu, pod.as_incoming.milli_cpu, scoring.cpu_weight),
                       amount(pod.resources.memory, pod.as_incoming.memory, scoring.memory_weight),
                       1 / static_cast<float>(weights), scoring.fit_weight, scoring.balance_weight};
  unsure.clear();
  for (size_t block = 0; block < blocks_.size(); ++block) {
    if (slots.word(block) == 0) continue;
    const bool is_exact = (block + 1) * kBlock <= scores.size() &&
                          score_block_as(scoring, blocks_[block], quick, &scores[block * kBlock]);
    if (!is_exact) unsure.push_back(block);
  }
}

}  // namespace stowage::scheduler
