#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <span>
#include <vector>

#include "scheduler/fast/static_node_groups.h"
#include "scheduler/fast/tie_ranks.h"

namespace stowage::scheduler {

// The nodes that pass the static and local filters, in buckets whose members differ in nothing but their own scores. So
// each bucket needs only its best node to be filtered by topology, scored and compared.
//
// A static group is one bucket, whose heap holds the best node of each of its blocks. A node on which a per-node tally
// is not zero (it holds pods of the same workload, say) goes to the heap of a bucket for its group and those counts.
class ScoreBuckets {
 public:
  // A score is compared in one number with the ties that its node wins.
  static constexpr int32_t kMaxScore = INT32_MAX / TieRanks::kBlock;

  explicit ScoreBuckets(const TieRanks& ranks) : ranks_(ranks) {}

  // `scores` are the own scores by slot, in whole blocks. It works in them until the next reset.
  void reset(const StaticNodeGroups& groups, const TallyList& tallies, std::span<int32_t> scores);

  // Calls `visit(bucket, ScoredNode)` with the best node of each bucket.
  template <class Visit>
  void for_each_best(Visit&& visit) const {
    for (uint32_t i = 0; i < buckets_in_use_; ++i) {
      const Bucket& bucket = buckets_[i];
      if (bucket.nodes == 0) continue;
      ScoredNode best = groups_->groups[bucket.group].sample;
      best.node_slot = bucket.heap.front().slot;
      best.nodes = bucket.nodes;
      best.own_score = bucket.heap.front().score;
      visit(i, best);
    }
  }

  // Gives a bucket's best node its new score, after a pod went there. With kNoFit it leaves for good.
  void update_best(uint32_t bucket, int32_t score);

 private:
  static constexpr uint32_t kNoBucket = UINT32_MAX;

  using Counts = absl::InlinedVector<int32_t, 4>;  // of each per-node tally
  struct Entry {
    int32_t score;
    uint32_t slot;
    uint64_t rank;
    friend bool operator<(const Entry& a, const Entry& b) {
      return a.score - b.score - (a.rank > b.rank ? 1 : 0) < 0;  // without a branch, which ties would mislead
    }
  };
  struct Bucket {
    uint32_t group = 0;
    uint32_t next = kNoBucket;  // of the same group
    int32_t nodes = 0;
    Counts counts;
    // The best is first. Most buckets are never taken from, so the others are put in heap order only when one is.
    std::vector<Entry> heap;
    bool is_in_heap_order = false;

    void push(Entry entry);
    uint32_t pop();
  };

  Bucket& open_bucket(uint32_t group);
  bool has_per_node_count(uint32_t slot) const;
  void file_by_counts(uint32_t slot, int32_t score);
  // Adds the best of the group's nodes in each block to its heap, and returns how many of them fit.
  int32_t add_best_of(uint32_t group, std::span<const uint32_t> blocks);

  const TieRanks& ranks_;
  const StaticNodeGroups* groups_ = nullptr;
  TallyList per_node_;
  std::span<int32_t> scores_;    // kNoFit for the nodes that are filed by their counts
  std::vector<Bucket> buckets_;  // first each group's own; kept between resets for their memory
  uint32_t buckets_in_use_ = 0;
  std::vector<int32_t> best_keys_;  // scratch space
};

}  // namespace stowage::scheduler
