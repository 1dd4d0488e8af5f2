#pragma once

#include <deque>
#include <map>
#include <set>

#include "controllers/controller_base.h"

namespace stowage::controllers {

// The rows that need a sync, each once and in the order they were marked, and one timer for each row.
// A new timer replaces the old, so no stale one keeps the clock running.
template <class Row>
class WorkQueue {
 public:
  void mark(Id<Row> id) {
    if (std::exchange(at_slot(marked_, id), id.generation) != id.generation) ready_.push_back(id);
  }
  bool is_marked(Id<Row> id) const { return id.index < marked_.size() && marked_[id.index] == id.generation; }

  // The row that `run` takes after so many others, if there is one.
  Id<Row> waiting_at(size_t place) const { return place < ready_.size() ? ready_[place] : Id<Row>{}; }

  Requeue requeue() const {
    if (!ready_.empty()) return kAtOnce;
    return {.work = first_of(work_), .periodic = first_of(periodic_)};
  }

  // `Requeue sync(Id<Row>)` gets each row that is marked or due, removed ones too, and says when it wants the row
  // again. What it does to its own row does not mark that row.
  template <class Sync>
  void run(Instant now, Sync&& sync) {
    for (const Timers* timers : {&work_, &periodic_}) {
      for (auto due = timers->begin(); due != timers->end() && due->first <= now; ++due) mark(due->second);
    }
    while (!ready_.empty()) {
      const Id<Row> id = ready_.front();
      ready_.pop_front();
      const Requeue next = sync(id);
      if (is_marked(id)) marked_[id.index] = 0;
      clear_timer(id);
      if (next.soonest() <= now) {
        mark(id);
      } else if (next.soonest() != kNever) {
        set_timer(id, next);
      }
    }
  }

 private:
  using Timers = std::set<std::pair<Instant, Id<Row>>>;

  static Instant first_of(const Timers& timers) { return timers.empty() ? kNever : timers.begin()->first; }

  void set_timer(Id<Row> id, const Requeue& when) {
    timer_of_.emplace(id, when);
    if (when.work != kNever) work_.emplace(when.work, id);
    if (when.periodic != kNever) periodic_.emplace(when.periodic, id);
  }

  void clear_timer(Id<Row> id) {
    if (const auto timer = timer_of_.extract(id)) {
      work_.erase({timer.mapped().work, id});
      periodic_.erase({timer.mapped().periodic, id});
    }
  }

  std::vector<uint32_t> marked_;  // by slot: the generation that waits in `ready_`, or zero
  std::deque<Id<Row>> ready_;
  std::map<Id<Row>, Requeue> timer_of_;
  Timers work_;
  Timers periodic_;
};

}  // namespace stowage::controllers
