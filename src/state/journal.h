#pragma once

#include <functional>
#include <vector>

namespace stowage {

// How to undo each change made since the outermost what-if began.
class Journal {
 public:
  // True inside a what-if, and while one is being undone.
  bool is_open() const { return depth_ > 0; }
  // Whether a change has to say how it is undone.
  bool is_recording() const { return depth_ > 0 && !undoing_; }
  void record(std::function<void()> undo) { undos_.push_back(std::move(undo)); }

  size_t open() {
    ++depth_;
    return undos_.size();
  }
  void close() { --depth_; }

  void undo_to(size_t mark) {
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
