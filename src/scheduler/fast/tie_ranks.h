#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/bit_set.h"
#include "state/cluster.h"

namespace stowage::scheduler {

// Each node's tie_rank by slot, and the order that it gives each block of neighbouring slots.
class TieRanks {
 public:
  static constexpr uint32_t kBlock = BitSet::kWordBits;
  static size_t in_whole_blocks(size_t slots) { return (slots + kBlock - 1) / kBlock * kBlock; }

  TieRanks(const Cluster& cluster, uint64_t seed) : cluster_(cluster), seed_(seed) {}

  // Follows the nodes that have changed since the last call.
  void refresh();

  uint64_t of(uint32_t slot) const { return ranks_[slot]; }
  // By slot, in whole blocks: the number of its block's slots against which it wins a tie.
  std::span<const int32_t> ties_won() const { return ties_won_; }
  uint32_t slot_with(uint32_t block, uint32_t ties_won) const {
    return block * kBlock + by_ties_won_[block * kBlock + ties_won];
  }

 private:
  void order_block(uint32_t block);

  const Cluster& cluster_;
  uint64_t seed_;
  uint64_t position_ = 0;  // in the cluster's node log
  std::vector<uint64_t> ranks_;
  std::vector<int32_t> ties_won_;
  std::vector<uint8_t> by_ties_won_;  // each block's places, the worst rank first
};

}  // namespace stowage::scheduler
