#include "scheduler/fast/score_buckets.h"

#include <algorithm>

#include "scheduler/fast/resource_columns.h"
#include "scheduler/fast/vector_code.h"

namespace stowage::scheduler {
namespace {

constexpr size_t kBlock = StaticNodeGroups::kBlock;

[[gnu::always_inline]] inline int32_t largest_key(const int32_t* keys, size_t count) {
  int32_t largest = kNoFit;
  for (size_t i = 0; i < count; ++i) largest = std::max(largest, keys[i]);
  return largest;
}

// Without an early exit, so that it compiles to vector code.
[[gnu::always_inline]] inline uint32_t first_place_of(int32_t wanted, const int32_t* keys, uint32_t count) {
  uint32_t first = count;
  for (uint32_t i = 0; i < count; ++i) first = std::min(first, keys[i] == wanted ? i : count);
  return first;
}

// Returns how many of the nodes have room.
STOWAGE_VECTOR_CODE int32_t gather_keys(const int32_t* __restrict scores, const uint32_t* __restrict order,
                                        size_t blocks, int32_t* __restrict keys, int32_t* __restrict block_best) {
  for (size_t i = 0; i < blocks * kBlock; ++i) keys[i] = scores[order[i]];
  int32_t with_room = 0;
  for (size_t i = 0; i < blocks * kBlock; ++i) with_room += keys[i] != kNoFit ? 1 : 0;
  for (size_t block = 0; block < blocks; ++block) block_best[block] = largest_key(keys + block * kBlock, kBlock);
  return with_room;
}

STOWAGE_VECTOR_CODE uint32_t best_place(const int32_t* keys, const int32_t* block_best, uint32_t blocks) {
  const int32_t best = largest_key(block_best, blocks);
  const uint32_t block = first_place_of(best, block_best, blocks);
  return block * kBlock + first_place_of(best, keys + block * kBlock, kBlock);
}

STOWAGE_VECTOR_CODE int32_t best_in_block(const int32_t* keys) { return largest_key(keys, kBlock); }

STOWAGE_VECTOR_CODE uint32_t place_in_block(int32_t key, const int32_t* keys) {
  return first_place_of(key, keys, kBlock);
}

}  // namespace

void ScoreBuckets::reset(const StaticNodeGroups& partition, const StaticNodeGroupsCache& ranks,
                         const TallyList& tallies, std::span<int32_t> scores) {
  partition_ = &partition;
  ranks_ = &ranks;
  per_node_.clear();
  std::copy_if(tallies.begin(), tallies.end(), std::back_inserter(per_node_), [](auto* t) { return t->is_per_node(); });
  heaps_in_use_ = 0;
  heap_by_counts_.clear();

  for (const DomainTally* tally : per_node_) {
    for (const uint32_t slot : tally->touched_nodes()) {
      if (scores[slot] == kNoFit || partition.group_of[slot] == StaticNodeGroups::kNoGroup || !stands_out(slot))
        continue;
      push(slot, std::exchange(scores[slot], kNoFit));
    }
  }

  keys_.resize(partition.order.size());
  block_best_.resize(partition.order.size() / kBlock);
  rest_.resize(partition.groups.size());
  for (uint32_t group = 0; group < rest_.size(); ++group) {
    const size_t first = partition.groups[group].first_block;
    rest_[group].nodes =
        gather_keys(scores.data(), &partition.order[first * kBlock], partition.groups[group].end_block - first,
                    &keys_[first * kBlock], &block_best_[first]);
    find_best(group);
  }
}

void ScoreBuckets::find_best(uint32_t group) {
  const uint32_t first = partition_->groups[group].first_block;
  const uint32_t blocks = partition_->groups[group].end_block - first;
  rest_[group].best = first * kBlock + best_place(&keys_[first * kBlock], &block_best_[first], blocks);
}

bool ScoreBuckets::stands_out(uint32_t slot) const {
  return std::any_of(per_node_.begin(), per_node_.end(),
                     [&](const DomainTally* tally) { return tally->at(slot) != 0; });
}

void ScoreBuckets::push(uint32_t slot, int32_t score) {
  const uint32_t group = partition_->group_of[slot];
  Counts counts{static_cast<int32_t>(group)};
  for (const DomainTally* tally : per_node_) counts.push_back(tally->at(slot));
  const auto [entry, is_new] = heap_by_counts_.try_emplace(std::move(counts), heaps_in_use_);
  if (is_new) {
    if (heaps_in_use_++ == heaps_.size()) heaps_.emplace_back();
    heaps_[entry->second].group = group;
    heaps_[entry->second].nodes.clear();
  }
  std::vector<Entry>& heap = heaps_[entry->second].nodes;
  heap.push_back({score, ranks_->rank_of(slot), slot});
  std::push_heap(heap.begin(), heap.end());
}

void ScoreBuckets::refile_leader(uint32_t cell, int32_t score) {
  if (cell >= rest_.size()) {
    std::vector<Entry>& heap = heaps_[cell - rest_.size()].nodes;
    const uint32_t slot = heap.front().slot;
    std::pop_heap(heap.begin(), heap.end());
    heap.pop_back();
    if (score != kNoFit) push(slot, score);
    return;
  }

  Rest& rest = rest_[cell];
  const uint32_t slot = partition_->order[rest.best];
  if (score != kNoFit && stands_out(slot)) push(slot, std::exchange(score, kNoFit));
  if (score == kNoFit) --rest.nodes;
  const int32_t best = std::exchange(keys_[rest.best], score);
  const size_t block = rest.best / kBlock;
  block_best_[block] = best_in_block(&keys_[block * kBlock]);
  if (score >= best) return;
  // Many nodes tie, and the next of them lies a little further on.
  const auto end = block_best_.begin() + partition_->groups[cell].end_block;
  const auto tied = std::find(block_best_.begin() + static_cast<ptrdiff_t>(block), end, best);
  if (tied == end) return find_best(cell);
  const size_t first = (tied - block_best_.begin()) * kBlock;
  rest.best = first + place_in_block(best, &keys_[first]);
}

}  // namespace stowage::scheduler
