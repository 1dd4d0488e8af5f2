#include "state/event_log.h"

#include <utility>

#include "base/random.h"

namespace stowage {

ObjectRef ref_to(const Pod& pod) {
  static const Symbol kind{"Pod"};
  return {kind, pod.ns(), pod.name};
}

ObjectRef ref_to(const Node& node) {
  static const Symbol kind{"Node"};
  return {kind, {}, node.meta.name.str()};
}

ObjectRef ref_to(const Workload& workload) {
  return {Symbol(workload.kind_name()), workload.meta.ns, workload.meta.name.str()};
}

std::deque<Event> EventLog::take_all() {
  by_content_.clear();
  return std::exchange(events_, {});
}

void EventLog::record(Event event, Instant now) {
  uint64_t content = stable_hash(event.message, stable_hash(event.about.name));
  for (const Symbol part : {event.about.kind, event.about.ns, event.reason})
    content = stable_hash(part.view(), content);
  const auto [place, is_new] = by_content_.try_emplace(content, events_.size());
  if (!is_new) {
    Event& earlier = events_[place->second];
    if (earlier.about == event.about && earlier.reason == event.reason && earlier.message == event.message) {
      earlier.last = now;
      ++earlier.count;
      return;
    }
  }
  event.first = event.last = now;
  events_.push_back(std::move(event));
}

}  // namespace stowage
