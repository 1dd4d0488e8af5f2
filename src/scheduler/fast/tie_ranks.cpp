#include "scheduler/fast/tie_ranks.h"

#include <algorithm>
#include <numeric>

#include "scheduler/scorer.h"

namespace stowage::scheduler {

void TieRanks::refresh() {
  if (position_ == cluster_.node_log().end()) return;
  const Table<Node>& nodes = cluster_.nodes();
  const size_t slots = in_whole_blocks(nodes.slots());
  ranks_.resize(slots);
  ties_won_.resize(slots);
  by_ties_won_.resize(slots);
  BitSet changed_blocks;
  cluster_.node_log().catch_up(position_, nodes.slots(), [&](uint32_t slot) {
    const NodeId node = nodes.id_at(slot);
    if (!node) return;
    const uint64_t rank = tie_rank(nodes[node], seed_);
    if (std::exchange(ranks_[slot], rank) != rank) changed_blocks.insert(slot / kBlock);
  });
  changed_blocks.for_each([&](uint32_t block) { order_block(block); });
}

void TieRanks::order_block(uint32_t block) {
  const size_t first = size_t{block} * kBlock;
  const std::span<uint8_t> places = std::span(by_ties_won_).subspan(first, kBlock);
  std::iota(places.begin(), places.end(), 0);
  std::ranges::sort(places, std::greater{}, [&](uint8_t place) { return ranks_[first + place]; });
  for (int32_t won = 0; const uint8_t place : places) ties_won_[first + place] = won++;
}

}  // namespace stowage::scheduler
