#pragma once

#include "controllers/work_queue.h"

namespace stowage::controllers {

// A workload's pods, counted as they change.
struct PodTally {
  int active = 0;
  int ready = 0;        // of the active
  int terminating = 0;  // and not finished
};

// One queue for every kind of workload. A change to a pod or a workload marks its owner.
class WorkloadQueue : public ControllerBase {
 public:
  explicit WorkloadQueue(const Cluster& cluster);

  void on_pod(const PodChange& change) {
    count(change.before, -1);
    count(change.after, +1);
  }
  void on_object(const ObjectChange& change);
  Requeue requeue() const { return queue_.requeue(); }

  WorkQueue<Workload>& queue() { return queue_; }
  PodTally tally(WorkloadId id) const { return id.index < tallies_.size() ? tallies_[id.index] : PodTally{}; }

 private:
  void count(const PodIndexedFields& pod, int sign) {
    if (!cluster_.all<Workload>().contains(pod.owner)) return;
    queue_.mark(pod.owner);
    if (pod.is_finished()) return;
    PodTally& tally = at_slot(tallies_, pod.owner);
    (pod.terminating ? tally.terminating : tally.active) += sign;
    if (pod.ready && !pod.terminating) tally.ready += sign;
  }

  const Cluster& cluster_;
  WorkQueue<Workload> queue_;
  std::vector<PodTally> tallies_;  // by slot
};

}  // namespace stowage::controllers
