#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <span>
#include <vector>

#include "scheduler/fast/static_node_groups.h"

namespace stowage::scheduler {

// The nodes that pass the static and local filters, in buckets whose members differ in nothing but their own scores. So
// each bucket needs only its best node to be filtered by topology, scored and compared.
//
// A static group is one bucket, kept as an array of scores with a maximum for each block. A node on which a
// per-node tally is not zero (it holds pods of the same workload, say) goes to a heap for its group and those counts.
class ScoreBuckets {
 public:
  static constexpr size_t kBlock = 32;

  // `scores` are the own scores by slot. They are used up.
  void reset(const StaticNodeGroups& groups, const StaticNodeGroupsCache& ranks, const TallyList& tallies,
             std::span<int32_t> scores);

  // Calls `visit(bucket, ScoredNode)` with the best node of each bucket.
  template <class Visit>
  void for_each_best(Visit&& visit) const {
    for (uint32_t group = 0; group < main_buckets_.size(); ++group) {
      const MainBucket& main = main_buckets_[group];
      if (main.nodes > 0) visit(group, candidate(group, best_slot(group), main.nodes, keys_[main.best]));
    }
    for (uint32_t i = 0; i < heaps_in_use_; ++i) {
      const Heap& heap = heaps_[i];
      if (heap.nodes.empty()) continue;
      const Entry& top = heap.nodes.front();
      visit(static_cast<uint32_t>(main_buckets_.size()) + i,
            candidate(heap.group, top.slot, static_cast<int32_t>(heap.nodes.size()), top.score));
    }
  }

  // Gives a bucket's best node its new score, after a pod went there. With kNoFit it leaves for good.
  void update_best(uint32_t bucket, int32_t score);

 private:
  static constexpr uint32_t kNoHeap = UINT32_MAX;

  using Counts = absl::InlinedVector<int32_t, 4>;  // of each per-node tally
  struct MainBucket {
    uint32_t first_block = 0;
    uint32_t end_block = 0;
    uint32_t best = 0;  // a place in `keys_`
    int32_t nodes = 0;
    uint32_t first_heap = kNoHeap;
  };
  struct Entry {
    int32_t score;
    uint32_t slot;
    uint64_t rank;
    friend bool operator<(const Entry& a, const Entry& b) {
      return a.score != b.score ? a.score < b.score : a.rank > b.rank;
    }
  };
  struct Heap {
    uint32_t group = 0;
    uint32_t next = kNoHeap;  // of the same group
    Counts counts;
    std::vector<Entry> nodes;
  };

  ScoredNode candidate(uint32_t group, uint32_t slot, int32_t nodes, int32_t score) const {
    ScoredNode made = groups_->groups[group].sample;
    made.node_slot = slot;
    made.nodes = nodes;
    made.own_score = score;
    return made;
  }
  uint32_t best_slot(uint32_t group) const {
    const MainBucket& main = main_buckets_[group];
    return groups_->groups[group].slots[main.best - main.first_block * kBlock];
  }
  bool has_per_node_count(uint32_t slot) const;
  void push(uint32_t slot, int32_t score);
  void find_best(uint32_t group);

  const StaticNodeGroups* groups_ = nullptr;
  const StaticNodeGroupsCache* ranks_ = nullptr;
  TallyList per_node_;
  std::vector<int32_t> keys_;  // the scores of each open group's slots, padded to whole blocks
  std::vector<int32_t> block_best_;
  std::vector<MainBucket> main_buckets_;  // by group
  std::vector<Heap> heaps_;               // kept between resets for their memory
  uint32_t heaps_in_use_ = 0;
};

}  // namespace stowage::scheduler
