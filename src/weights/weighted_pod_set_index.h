#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <list>

#include "weights/weighted_pod_set.h"

namespace stowage::weights {

// Knows the pod sets in the cluster, and notes for each user what has to be looked at again.
// A cluster without ratios and orders pays it one test for each change.
class WeightedPodSetIndex : private ClusterObserver {
 public:
  struct Entry {
    WeightedPodSet pod_set;
    int pods = 0;
    bool costs_are_stale = false;
    bool may_be_misplaced = false;

    // The term that scale-down last evicted one of its pods from.
    int drained_term = 0;
    Instant drained = kInfinitePast;

    // How its last moves went: see move_pacing.h.
    int64_t misplacement_before_moves = -1;
    int pods_before_moves = 0;
    Duration rest{0};
    Instant rests_until = kInfinitePast;
  };

  explicit WeightedPodSetIndex(Cluster& cluster);

  // In the order in which they came.
  std::list<Entry>& all() { return entries_; }
  Entry& entry_of(const Pod& pod) { return entry_of(pod.owner, *pod.cls); }
  // The weighted pods that wait for a node, in no order.
  const absl::flat_hash_set<PodId>& waiting() const { return waiting_; }
  void forget_empty_pod_sets();

  // Each user clears its own.
  bool restrictions_are_stale = false;
  bool costs_are_stale = false;
  Instant unreviewed_since = kNever;  // the first change that the mover has not seen
  bool has_misplaced_pods = false;    // then any change may make a move possible

 private:
  void on_pod(const PodChange& change) override;
  void on_node(const NodeChange& change) override;
  void on_object(const ObjectChange& change) override;
  void on_weighted_pod(const PodChange& change);
  Entry& entry_of(WorkloadId owner, const PodClass& cls);
  void mark(Entry& entry);
  void mark_all();
  void call_for_review() { unreviewed_since = std::min(unreviewed_since, cluster_.now()); }

  const Cluster& cluster_;
  std::list<Entry> entries_;
  absl::flat_hash_map<WeightedPodSet::Key, Entry*> by_key_;
  absl::flat_hash_set<PodId> waiting_;
};

}  // namespace stowage::weights
