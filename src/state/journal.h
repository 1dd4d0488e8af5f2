#pragma once

#include <functional>
#include <vector>

#include "base/check.h"

namespace stowage {

// The undo log of the changes made since the outermost what-if began.
class Journal {
 public:
  // True inside a what-if, and while one is being undone.
  bool is_open() const { return depth_ > 0; }
  // True when a change has to record its undo.
  bool is_recording() const { return depth_ > 0 && !undoing_; }
  void record(std::function<void()> undo) {
    STOWAGE_CHECK(is_recording());
    undos_.push_back(std::move(undo));
  }

  size_t open() {
    ++depth_;
    return undos_.size();
  }
  void close() { --depth_; }

  void undo_to(size_t mark) {
    STOWAGE_CHECK(mark <= undos_.size());
    undoing_ = true;
    for (; undos_.size() > mark; undos_.pop_back()) undos_.back()();
    undoing_ = false;
  }

  int depth() const { return depth_; }

 private:
  std::vector<std::function<void()>> undos_;
  int depth_ = 0;
  bool undoing_ = false;
};

}  // namespace stowage
