#pragma once

#include <map>
#include <vector>

#include "base/time.h"

namespace stowage {

// Items by the time they are due, and within one time in the order they were added.
// Nothing is cancelled: the taker checks whether an item still applies.
template <class Item>
class TimerQueue {
 public:
  void add(Instant due, Item item) {
    if (due != kNever) items_[due].push_back(std::move(item));
  }

  Instant next_due() const { return items_.empty() ? kNever : items_.begin()->first; }

  std::vector<Item> take_due(Instant now) {
    std::vector<Item> due;
    while (next_due() <= now) {
      std::vector<Item> batch = std::move(items_.extract(items_.begin()).mapped());
      if (due.empty()) {
        due = std::move(batch);
      } else {
        due.insert(due.end(), std::make_move_iterator(batch.begin()), std::make_move_iterator(batch.end()));
      }
    }
    return due;
  }

  // Drops items from the front until one is found for which `applies(due, item)`, so that `next_due` is true.
  template <class Applies>
  void drop_stale(Applies&& applies) {
    for (auto first = items_.begin(); first != items_.end(); first = items_.erase(first)) {
      for (std::vector<Item>& batch = first->second; !batch.empty(); batch.pop_back()) {
        if (applies(first->first, batch.back())) return;
      }
    }
  }

 private:
  std::map<Instant, std::vector<Item>> items_;
};

}  // namespace stowage
