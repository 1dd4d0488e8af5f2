#include "scheduler/fast/score_buckets.h"

#include <algorithm>

#include "scheduler/fast/resource_columns.h"

namespace stowage::scheduler {
namespace {

constexpr size_t kBlock = ScoreBuckets::kBlock;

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

// Returns the number of nodes that fit.
STOWAGE_VECTOR_CODE int32_t gather_keys(const int32_t* __restrict scores, const uint32_t* __restrict order,
                                        size_t nodes, int32_t* __restrict keys, int32_t* __restrict block_best) {
  const size_t blocks = (nodes + kBlock - 1) / kBlock;
  for (size_t i = 0; i < nodes; ++i) keys[i] = scores[order[i]];
  std::fill(keys + nodes, keys + blocks * kBlock, kNoFit);
  int32_t feasible = 0;
  for (size_t i = 0; i < blocks * kBlock; ++i) feasible += keys[i] != kNoFit ? 1 : 0;
  for (size_t block = 0; block < blocks; ++block) block_best[block] = largest_key(keys + block * kBlock, kBlock);
  return feasible;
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

void ScoreBuckets::reset(const StaticNodeGroups& groups, const StaticNodeGroupsCache& ranks, const TallyList& tallies,
                         std::span<int32_t> scores) {
  groups_ = &groups;
  ranks_ = &ranks;
  per_node_.clear();
  std::ranges::copy_if(tallies, std::back_inserter(per_node_), [](auto* t) { return t->is_per_node(); });
  heaps_in_use_ = 0;
  main_buckets_.assign(groups.groups.size(), {});

  for (const DomainTally* tally : per_node_) {
    for (const uint32_t slot : tally->touched_nodes()) {
      if (scores[slot] == kNoFit || !groups.is_open(slot) || !has_per_node_count(slot)) continue;
      push(slot, std::exchange(scores[slot], kNoFit));
    }
  }

  block_best_.resize(std::max(block_best_.size(), scores.size() / kBlock + groups.groups.size()));
  keys_.resize(block_best_.size() * kBlock);
  uint32_t blocks = 0;
  for (uint32_t group = 0; group < main_buckets_.size(); ++group) {
    const std::vector<uint32_t>& slots = groups.groups[group].slots;
    if (slots.empty() || groups.groups[group].status != FilterStatus::kNone) continue;
    MainBucket& main = main_buckets_[group];
    main.nodes = gather_keys(scores.data(), slots.data(), slots.size(), &keys_[blocks * kBlock], &block_best_[blocks]);
    main.first_block = blocks;
    main.end_block = blocks += static_cast<uint32_t>((slots.size() + kBlock - 1) / kBlock);
    find_best(group);
  }
}

void ScoreBuckets::find_best(uint32_t group) {
  MainBucket& main = main_buckets_[group];
  const uint32_t first = main.first_block;
  main.best = first * kBlock + best_place(&keys_[first * kBlock], &block_best_[first], main.end_block - first);
}

bool ScoreBuckets::has_per_node_count(uint32_t slot) const {
  return std::ranges::any_of(per_node_, [&](const DomainTally* tally) { return tally->at(slot) != 0; });
}

void ScoreBuckets::push(uint32_t slot, int32_t score) {
  const uint32_t group = groups_->group_of[slot];
  Counts counts;
  for (const DomainTally* tally : per_node_) counts.push_back(tally->at(slot));
  uint32_t found = main_buckets_[group].first_heap;
  while (found != kNoHeap && !std::ranges::equal(heaps_[found].counts, counts, std::equal_to{}))
    found = heaps_[found].next;
  if (found == kNoHeap) {
    found = heaps_in_use_++;
    if (found == heaps_.size()) heaps_.emplace_back();
    Heap& fresh = heaps_[found];
    fresh.group = group;
    fresh.next = std::exchange(main_buckets_[group].first_heap, found);
    fresh.counts = std::move(counts);
    fresh.nodes.clear();
  }
  std::vector<Entry>& heap = heaps_[found].nodes;
  heap.push_back({score, slot, ranks_->rank_of(slot)});
  std::push_heap(heap.begin(), heap.end());
}

void ScoreBuckets::update_best(uint32_t bucket, int32_t score) {
  if (bucket >= main_buckets_.size()) {
    std::vector<Entry>& heap = heaps_[bucket - main_buckets_.size()].nodes;
    const uint32_t slot = heap.front().slot;
    std::pop_heap(heap.begin(), heap.end());
    heap.pop_back();
    if (score != kNoFit) push(slot, score);
    return;
  }

  MainBucket& main = main_buckets_[bucket];
  const uint32_t slot = best_slot(bucket);
  if (score != kNoFit && has_per_node_count(slot)) push(slot, std::exchange(score, kNoFit));
  if (score == kNoFit) --main.nodes;
  const int32_t best = std::exchange(keys_[main.best], score);
  const size_t block = main.best / kBlock;
  block_best_[block] = best_in_block(&keys_[block * kBlock]);
  if (score >= best) return;
  // Many nodes tie, and the next of them lies a little further on.
  const auto end = block_best_.begin() + main.end_block;
  const auto tied = std::find(block_best_.begin() + static_cast<ptrdiff_t>(block), end, best);
  if (tied == end) return find_best(bucket);
  const size_t first = (tied - block_best_.begin()) * kBlock;
  main.best = first + place_in_block(best, &keys_[first]);
}

}  // namespace stowage::scheduler
