#pragma once

#include <deque>
#include <map>
#include <set>

#include "controllers/controller_base.h"

namespace stowage::controllers {

// The rows that need a look, each once and in the order they were marked, and one alarm for each row.
// A new alarm replaces the old, so none that has lost its point keeps the clock running.
template <class Row>
class WorkQueue {
 public:
  void mark(Id<Row> id) {
    if (std::exchange(at_slot(marked_, id), id.generation) != id.generation) ready_.push_back(id);
  }
  bool is_marked(Id<Row> id) const { return id.index < marked_.size() && marked_[id.index] == id.generation; }

  Requeue requeue() const {
    if (!ready_.empty()) return kAtOnce;
    return {.work = first_of(work_), .periodic = first_of(periodic_)};
  }

  // `Requeue sync(Id<Row>)` gets each row that is marked or due, removed ones too, and says when it wants the row
  // again. What it does to its own row does not mark that row.
  template <class Sync>
  void run(Instant now, Sync&& sync) {
    for (const Alarms* alarms : {&work_, &periodic_}) {
      for (auto due = alarms->begin(); due != alarms->end() && due->first <= now; ++due) mark(due->second);
    }
    while (!ready_.empty()) {
      const Id<Row> id = ready_.front();
      ready_.pop_front();
      const Requeue next = sync(id);
      if (is_marked(id)) marked_[id.index] = 0;
      clear_alarm(id);
      if (next.soonest() <= now) {
        mark(id);
      } else if (next.soonest() != kNever) {
        set_alarm(id, next);
      }
    }
  }

 private:
  using Alarms = std::set<std::pair<Instant, Id<Row>>>;

  static Instant first_of(const Alarms& alarms) { return alarms.empty() ? kNever : alarms.begin()->first; }

  void set_alarm(Id<Row> id, const Requeue& when) {
    alarm_of_.emplace(id, when);
    if (when.work != kNever) work_.emplace(when.work, id);
    if (when.periodic != kNever) periodic_.emplace(when.periodic, id);
  }

  void clear_alarm(Id<Row> id) {
    if (const auto alarm = alarm_of_.extract(id)) {
      work_.erase({alarm.mapped().work, id});
      periodic_.erase({alarm.mapped().periodic, id});
    }
  }

  std::vector<uint32_t> marked_;  // by slot: the generation that waits in `ready_`, or zero
  std::deque<Id<Row>> ready_;
  std::map<Id<Row>, Requeue> alarm_of_;
  Alarms work_;
  Alarms periodic_;
};

}  // namespace stowage::controllers
