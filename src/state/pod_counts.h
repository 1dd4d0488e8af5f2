#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <vector>

#include "base/prefetch.h"
#include "state/node_index.h"

namespace stowage {

// Pods counted by node slot; a node without any is absent. A change is only appended, and is sorted in when the counts
// are next read. So the moves of a what-if and their undoing, which comes in reverse, mostly cancel out unread.
class PodCountsByNode {
 public:
  struct Count {
    int all = 0;
    int active = 0;  // not terminating
  };
  struct Entry {
    uint32_t slot;
    Count count;
  };

  Count on(uint32_t node_slot) const;
  // In slot order.
  auto begin() const { return sorted().begin(); }
  auto end() const { return sorted().end(); }
  void prefetch_for_read() const { prefetch_start_of(std::span(entries_)); }
  void prefetch_for_add() const { prefetch(entries_.empty() ? nullptr : &entries_.back()); }

  void add(uint32_t node_slot, bool terminating, int sign) {
    constexpr size_t kMostUnsorted = 256;  // beyond as many as are sorted
    const Count change{sign, terminating ? 0 : sign};
    if (entries_.size() > sorted_ && entries_.back().slot == node_slot) {
      if (!add_to(entries_.back().count, change)) entries_.pop_back();
      return;
    }
    entries_.push_back({node_slot, change});
    if (entries_.size() > 2 * sorted_ + kMostUnsorted) sort_in();
  }

 private:
  // Returns whether anything is left.
  static bool add_to(Count& sum, Count change) {
    sum = {sum.all + change.all, sum.active + change.active};
    return sum.all != 0 || sum.active != 0;
  }
  const std::vector<Entry>& sorted() const {
    if (entries_.size() > sorted_) sort_in();
    return entries_;
  }
  void sort_in() const;

  mutable std::vector<Entry> entries_;
  mutable size_t sorted_ = 0;  // the entries from this one on are changes
};

// The pods that are not terminating, counted by the domains of one topology key.
struct PodCountsByDomain {
  const TopologyDomains* topology;
  absl::InlinedVector<int32_t, 6> active;

  void add(uint32_t node_slot, int pods);
};

}  // namespace stowage
