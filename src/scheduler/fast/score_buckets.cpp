#include "scheduler/fast/score_buckets.h"

#include <algorithm>

#include "base/vector_code.h"
#include "scheduler/fast/quick_scores.h"

namespace stowage::scheduler {
namespace {

struct SlotColumns {
  const int32_t* scores;
  const int32_t* ties_won;
  const uint32_t* group_of;
};

// A node's key is its score with the ties that it wins as the lowest digit. Finds the group's highest in each block,
// which is negative if no node fits, and returns the number of nodes that do.
STOWAGE_VECTOR_CODE int32_t find_best_keys(const SlotColumns columns, uint32_t group, std::span<const uint32_t> blocks,
                                           int32_t* __restrict best_keys) {
  constexpr int32_t kBlock = TieRanks::kBlock;
  int32_t feasible = 0;
  for (const size_t block : blocks) {
    const SlotColumns own{columns.scores + block * kBlock, columns.ties_won + block * kBlock,
                          columns.group_of + block * kBlock};
    int32_t best = kNoFit;
    for (int32_t i = 0; i < kBlock; ++i) {
      const int32_t key = (own.scores[i] * kBlock + own.ties_won[i]) | (own.group_of[i] == group ? 0 : kNoFit);
      best = std::max(best, key);
      feasible += key >= 0 ? 1 : 0;
    }
    *best_keys++ = best;
  }
  return feasible;
}

}  // namespace

[[gnu::always_inline]] inline void ScoreBuckets::Bucket::push(Entry entry) {
  if (!is_in_heap_order && !heap.empty() && heap.front() < entry) std::swap(heap.front(), entry);
  heap.emplace_back() = entry;
  if (is_in_heap_order) std::push_heap(heap.begin(), heap.end());
}

uint32_t ScoreBuckets::Bucket::pop() {
  if (!std::exchange(is_in_heap_order, true)) std::make_heap(heap.begin(), heap.end());
  const uint32_t slot = heap.front().slot;
  std::pop_heap(heap.begin(), heap.end());
  heap.pop_back();
  return slot;
}

void ScoreBuckets::reset(const StaticNodeGroups& groups, const TallyList& tallies, std::span<int32_t> scores) {
  groups_ = &groups;
  scores_ = scores;
  per_node_.clear();
  std::ranges::copy_if(tallies, std::back_inserter(per_node_), [](auto* t) { return t->is_per_node(); });
  buckets_in_use_ = 0;
  for (uint32_t group = 0; group < groups.groups.size(); ++group) open_bucket(group);

  for (const DomainTally* tally : per_node_) {
    for (const uint32_t slot : tally->touched_nodes()) {
      if (scores[slot] == kNoFit || !groups.is_open(slot) || !has_per_node_count(slot)) continue;
      file_by_counts(slot, std::exchange(scores[slot], kNoFit));
    }
  }
  for (uint32_t group = 0; group < groups.groups.size(); ++group) {
    if (groups.groups[group].status == FilterStatus::kNone)
      buckets_[group].nodes = add_best_of(group, groups.groups[group].blocks);
  }
}

ScoreBuckets::Bucket& ScoreBuckets::open_bucket(uint32_t group) {
  if (buckets_in_use_ == buckets_.size()) buckets_.emplace_back();
  Bucket& bucket = buckets_[buckets_in_use_++];
  bucket.group = group;
  bucket.next = kNoBucket;
  bucket.nodes = 0;
  bucket.heap.clear();
  bucket.is_in_heap_order = false;
  return bucket;
}

int32_t ScoreBuckets::add_best_of(uint32_t group, std::span<const uint32_t> blocks) {
  if (best_keys_.size() < blocks.size()) best_keys_.resize(blocks.size());
  const int32_t feasible = find_best_keys({scores_.data(), ranks_.ties_won().data(), groups_->group_of.data()}, group,
                                          blocks, best_keys_.data());
  for (size_t i = 0; i < blocks.size(); ++i) {
    if (best_keys_[i] < 0) continue;
    const uint32_t slot = ranks_.slot_with(blocks[i], best_keys_[i] % TieRanks::kBlock);
    buckets_[group].push({scores_[slot], slot, ranks_.of(slot)});
  }
  return feasible;
}

bool ScoreBuckets::has_per_node_count(uint32_t slot) const {
  return std::ranges::any_of(per_node_, [&](const DomainTally* tally) { return tally->at(slot) != 0; });
}

void ScoreBuckets::file_by_counts(uint32_t slot, int32_t score) {
  const uint32_t group = groups_->group_of[slot];
  Counts counts;
  for (const DomainTally* tally : per_node_) counts.push_back(tally->at(slot));
  uint32_t found = buckets_[group].next;
  while (found != kNoBucket && !std::ranges::equal(buckets_[found].counts, counts, std::equal_to{}))
    found = buckets_[found].next;
  if (found == kNoBucket) {
    found = buckets_in_use_;
    Bucket& fresh = open_bucket(group);
    fresh.next = std::exchange(buckets_[group].next, found);
    fresh.counts = std::move(counts);
  }
  ++buckets_[found].nodes;
  buckets_[found].push({score, slot, ranks_.of(slot)});
}

void ScoreBuckets::update_best(uint32_t bucket, int32_t score) {
  const uint32_t slot = buckets_[bucket].pop();
  const bool is_groups_own = bucket == buckets_[bucket].group;
  const bool stays = is_groups_own && score != kNoFit && !has_per_node_count(slot);
  if (!stays) --buckets_[bucket].nodes;
  if (!stays && score != kNoFit) file_by_counts(slot, score);
  if (!is_groups_own) return;
  scores_[slot] = stays ? score : kNoFit;
  const uint32_t block = slot / TieRanks::kBlock;
  add_best_of(bucket, {&block, 1});
}

}  // namespace stowage::scheduler
