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

// For a percentage from 0 to 100. It takes `margin` below twice the doubt if a whole number lies within the doubt.
[[gnu::always_inline]] inline int32_t round_percent_down(float percent, float& margin) {
  const float at_most = percent + kDoubt;
  const auto whole = static_cast<int32_t>(at_most);
  margin = std::min(margin, at_most - static_cast<float>(whole));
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
    const float room = (100 + kDoubt) - std::max(cpu * pod.cpu.must_fit, memory * pod.memory.must_fit);
    float margin = room;
    const float weighted = weighted_fit<kMostAllocated>(nodes.cpu, pod.cpu, i, margin) +
                           weighted_fit<kMostAllocated>(nodes.memory, pod.memory, i, margin);
    const auto fit = static_cast<int32_t>((weighted + 0.5F) * pod.per_weight);
    int32_t balance =
        round_percent_down(100 - std::abs(std::min(cpu, 100.0F) - std::min(memory, 100.0F)) * 0.5F, margin);
    if constexpr (kScoresImprovement) balance = 50 + ((50 + balance - nodes.balance[i]) >> 1);
    const int32_t closed = (nodes.balance[i] >> 31) | (room < 0 ? kNoFit : 0);
    scores[i] = (pod.fit_weight * fit + pod.balance_weight * balance) | closed;
    doubts |= (margin < 2 * kDoubt ? 1 : 0) & ~closed;
  }
  return doubts == 0;
}

struct Pass {
  std::span<const QuickScores::Block> blocks;
  const BitSet& slots;
  std::span<int32_t> scores;
  std::vector<size_t>& unsure;
};

template <bool kMostAllocated, bool kScoresImprovement>
[[gnu::always_inline]] inline void score_blocks(const Pass pass, const QuickPod pod) {
  constexpr size_t kBlock = QuickScores::kBlock;
  for (size_t block = 0; block < pass.blocks.size(); ++block) {
    if (pass.slots.word(block) == 0) continue;
    const bool is_exact =
        (block + 1) * kBlock <= pass.scores.size() &&
        score_block<kMostAllocated, kScoresImprovement>(pass.blocks[block], pod, &pass.scores[block * kBlock]);
    if (!is_exact) pass.unsure.push_back(block);
  }
}

STOWAGE_VECTOR_CODE void score_blocks_as(const ResourceScoring& scoring, const Pass& pass, const QuickPod& pod) {
  if (scoring.scores_improvement)
    return scoring.most_allocated ? score_blocks<true, true>(pass, pod) : score_blocks<false, true>(pass, pod);
  return scoring.most_allocated ? score_blocks<true, false>(pass, pod) : score_blocks<false, false>(pass, pod);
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
  score_blocks_as(scoring, {blocks_, slots, scores, unsure}, quick);
}

}  // namespace stowage::scheduler
