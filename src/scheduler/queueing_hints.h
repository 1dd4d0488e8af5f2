#pragma once

#include <vector>

#include "model/scheduler_profile.h"
#include "scheduler/queue.h"

namespace stowage::scheduler {

// Gathers what has changed since the scheduler last ran, and wakes the parked pods that it could help.
class QueueingHints {
 public:
  void note(const PodChange& change);
  void note(const NodeChange& change);
  void note(const ObjectChange& change);

  bool any() const { return everything_ || storage_ || pods_came_ || pods_terminate_ || !freed_nodes_.empty(); }
  void apply(const Cluster& cluster, const SchedulerProfiles& profiles, SchedulingQueue& queue);

 private:
  bool freed_room_helps(const Cluster& cluster, const SchedulerProfiles& profiles, const Pod& pod) const;

  bool everything_ = false;
  bool storage_ = false;
  bool pods_came_ = false;
  bool pods_terminate_ = false;
  std::vector<Symbol> freed_nodes_;
};

}  // namespace stowage::scheduler
