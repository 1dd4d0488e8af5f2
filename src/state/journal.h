#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "base/check.h"
#include "model/meta.h"

namespace stowage {

// The undo log of the changes made since the outermost what-if began.
class Journal {
 public:
  // True inside a what-if, and while one is being undone.
  bool is_open() const { return depth_ > 0; }
  // True when a change has to record its undo.
  bool is_recording() const { return depth_ > 0 && !undoing_; }
  // `moved` is the pod that `undo` moves, if it moves one.
  void record(std::function<void()> undo, PodId moved = {}) {
    STOWAGE_CHECK(is_recording());
    undos_.push_back(std::move(undo));
    moved_.push_back(moved);
  }

  size_t open() {
    ++depth_;
    return undos_.size();
  }
  void close() { --depth_; }

  // Calls `before_moves(pods, later)` with the pods of the next few undos and of those after, if there are many.
  template <class BeforeMoves>
  void undo_to(size_t mark, BeforeMoves&& before_moves) {
    constexpr size_t kFewUndos = 128;
    constexpr size_t kAtOnce = 32;
    STOWAGE_CHECK(mark <= undos_.size());
    undoing_ = true;
    const bool are_many = undos_.size() - mark > kFewUndos;
    for (; undos_.size() > mark; undos_.pop_back()) {
      if (are_many && undos_.size() % kAtOnce == 0) {
        const std::span<const PodId> later(moved_.data(), undos_.size() - kAtOnce);
        before_moves(std::span<const PodId>(moved_).subspan(later.size(), kAtOnce),
                     later.last(std::min(kAtOnce, later.size())));
      }
      undos_.back()();
    }
    moved_.resize(mark);
    undoing_ = false;
  }

  int depth() const { return depth_; }

 private:
  std::vector<std::function<void()>> undos_;
  std::vector<PodId> moved_;  // by undo
  int depth_ = 0;
  bool undoing_ = false;
};

}  // namespace stowage
