#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "base/bit_set.h"
#include "model/pod_requests.h"
#include "state/node_info.h"

namespace stowage::scheduler {

// A node's own score where the pod does not fit. Real scores are never negative.
inline constexpr int32_t kNoFit = -1;

// How NodeResourcesFit and NodeResourcesBalancedAllocation score CPU and memory.
struct ResourceScoring {
  bool most_allocated = false;
  bool scores_improvement = false;  // balance scores the change that the pod makes
  int32_t cpu_weight = 0;
  int32_t memory_weight = 0;
  int32_t fit_weight = 0;
  int32_t balance_weight = 0;
};

// Scores 64 nodes at a time in single precision and without a division. A score is
// rounded down from percentages, so it is exact unless one of them lies within the rounding error of a whole number.
// A block with such a node is left to the caller.
class QuickScores {
 public:
  static constexpr size_t kBlock = BitSet::kWordBits;

  struct Resource {
    std::array<float, kBlock> percent_per_unit;
    std::array<float, kBlock> requested;  // in percent, as is the next
    std::array<float, kBlock> left;       // by the requests that scoring counts
  };
  struct alignas(64) Block {
    Resource cpu{};
    Resource memory{};
    std::array<int32_t, kBlock> balance{};  // as the node stands, or kNoFit where no pod can go
  };

  // New slots take no pod.
  void resize(size_t slots);
  // The node has some CPU and memory.
  void set(size_t slot, const NodeInfo& node_info, int32_t balance);
  void close(size_t slot) { blocks_[slot / kBlock].balance[slot % kBlock] = kNoFit; }

  // Scores the blocks that hold any of `slots`. `unsure` gets the numbers of those that it has not scored exactly.
  void score(const ResourceScoring& scoring, const PodRequests& pod, const BitSet& slots, std::span<int32_t> scores,
             std::vector<size_t>& unsure) const;

 private:
  std::vector<Block> blocks_;
};

}  // namespace stowage::scheduler
