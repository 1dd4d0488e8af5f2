#pragma once

#include <optional>
#include <set>

#include "controllers/pod_factory.h"
#include "controllers/pod_timing.h"
#include "state/timer_queue.h"

namespace stowage::controllers {

// The kubelets of all nodes: they take, start, finish and stop the pods that are bound to them.
class Kubelets : public ControllerBase {
 public:
  Kubelets(Cluster& cluster, PodFactory& factory);

  void on_pod(const PodChange& change);
  void on_node(const NodeChange& change);
  Requeue requeue() const;
  void reconcile();

  void stop(NodeId node);
  void start(NodeId node);
  // Whether the node exists, is ready and was not stopped.
  bool is_running(NodeId node) const { return node && node.index < running_.size() && running_[node.index] != 0; }

 private:
  const PodTiming& timing_of(const PodClass& cls);
  void follow_node(NodeId id, const Node& node);
  void plan(PodId id, const Pod& pod);
  void set_timer(PodId id, Instant due, bool recurs);
  bool recurs(const Pod& pod, bool is_start) const;
  void revive(NodeId node);
  void advance(PodId id);
  void take(PodId id);
  void run(PodId id);
  void end(PodId id, std::optional<StatusReason> failure);

  Cluster& cluster_;
  PodFactory& factory_;
  std::vector<std::optional<PodTiming>> timings_;  // by class index
  std::vector<uint8_t> running_;                   // by node slot
  std::set<NodeId> stopped_;
  std::vector<NodeId> revived_;
  std::vector<Instant> due_;  // by pod slot: the one timer of the pod that counts
  TimerQueue<PodId> timers_;
  TimerQueue<PodId> recurring_timers_;  // of pods that will be replaced for ever
  bool has_stale_timers_ = false;
};

}  // namespace stowage::controllers
