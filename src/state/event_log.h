#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>

#include "model/event.h"
#include "model/node.h"
#include "model/pod.h"
#include "model/workload.h"

namespace stowage {

ObjectRef ref_to(const Pod& pod);
ObjectRef ref_to(const Node& node);
ObjectRef ref_to(const Workload& workload);

// Events in the order in which they first happened. A repeat raises the count of the first, as in Kubernetes.
class EventLog {
 public:
  void record(Event event, Instant now);
  // Keeps an event from the input as it is.
  void restore(Event event) { events_.push_back(std::move(event)); }
  const std::deque<Event>& all() const { return events_; }
  // Empties the log, for a caller that passes the events on.
  std::deque<Event> take_all();

  // Every pod has a few routine events (Scheduled, SuccessfulCreate, Started, Killing). Ask before making one:
  // they are left out when the output has no place for them.
  bool keeps_routine() const { return keeps_routine_; }
  void set_keeps_routine(bool keep) { keeps_routine_ = keep; }

 private:
  std::deque<Event> events_;
  absl::flat_hash_map<uint64_t, size_t> by_content_;
  bool keeps_routine_ = true;
};

}  // namespace stowage
