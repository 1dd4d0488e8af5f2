#pragma once

#include <absl/container/flat_hash_map.h>

#include "clusterautoscaler/pod_watch.h"
#include "nodepools/node_autoscaler.h"
#include "nodepools/projected_snapshot.h"
#include "nodepools/removal_simulator.h"

namespace stowage::clusterautoscaler {

// Knows which nodes the cluster could do without, and since when.
class UnneededNodes {
 public:
  struct Entry {
    NodeId node;
    Instant since;
    bool is_empty = false;  // it has no pod to move
  };

  UnneededNodes(const nodepools::ScalingContext& context, const nodepools::ClusterStateRegistry& groups,
                const PodWatch& watch, const nodepools::AutoscalerHooks& hooks)
      : context_(context), groups_(groups), watch_(watch), hooks_(hooks) {}

  // When a review could next come to another result. One that took much work is not repeated at once.
  Instant next_review() const;
  void review(const nodepools::ProjectedSnapshot& snapshot);

  // Empty nodes first, then the longest unneeded.
  const std::vector<Entry>& all() const { return entries_; }
  bool contains(NodeId node) const { return since_.contains(node); }
  // Forgets how long it has been unneeded, and calls for a review.
  void drop(NodeId node);
  void clear();

  // Whether nothing but its pods could keep it: it is in a group that may shrink, and idle enough or freed by an order.
  bool is_candidate(NodeId node) const;
  nodepools::Utilization utilization(NodeId node) const;

 private:
  // A node that could not be drained is left alone until its recheck.
  struct Rest {
    Instant recheck;
    bool would_fail_again = true;
  };

  std::vector<Entry> list_candidates();
  std::vector<Entry> list_spare_nodes();
  Instant unneeded_since(NodeId node) const;
  bool may_go(NodeId node) const;
  bool is_resting(NodeId node);
  bool judge(nodepools::RemovalSimulator& trial, NodeId node);
  void wake_at(Instant time);

  const nodepools::ScalingContext& context_;
  const nodepools::ClusterStateRegistry& groups_;
  const PodWatch& watch_;
  const nodepools::AutoscalerHooks& hooks_;
  std::vector<Entry> entries_;
  absl::flat_hash_map<NodeId, Instant> since_;
  absl::flat_hash_map<NodeId, Rest> resting_;
  absl::flat_hash_set<NodeId> spare_;  // busy, and yet candidates: see AutoscalerHooks
  uint64_t reviewed_changes_ = 0;
  Instant timer_ = kNever;
  Instant not_before_ = kInfinitePast;
};

}  // namespace stowage::clusterautoscaler
