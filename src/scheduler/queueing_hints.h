#pragma once

#include <vector>

#include "model/scheduler_profile.h"
#include "scheduler/queue.h"

namespace stowage::scheduler {

// Gathers what has changed since the scheduler last ran, and wakes the unschedulable pods that it could help.
class QueueingHints {
 public:
  void record(const PodChange& change);
  void record(const NodeChange& change);
  void record(const ObjectChange& change);

  bool any() const { return everything_ || storage_ || pods_came_ || pods_terminate_ || !freed_nodes_.empty(); }
  void apply(const Cluster& cluster, const SchedulerProfiles& profiles, SchedulingQueue& queue);

 private:
  bool may_fit_freed_nodes(const Cluster& cluster, const SchedulerProfiles& profiles, const Pod& pod) const;

  bool everything_ = false;
  bool storage_ = false;
  bool pods_came_ = false;
  bool pods_terminate_ = false;
  std::vector<Symbol> freed_nodes_;
};

}  // namespace stowage::scheduler
