#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <list>
#include <tuple>
#include <vector>

#include "state/cluster.h"
#include "weights/apportionment.h"

namespace stowage::weights {

// The pods that keep one ratio or order together: those of one controller with the same policy, or equal bare pods.
// A Deployment has a pod set for each ReplicaSet, so both sides of a rolling update hold the ratio.
struct WeightedPodSet {
  using Key = std::tuple<WorkloadId, const PodClass*, const WeightPolicy*>;

  // `cls` has weights.
  WeightedPodSet(WorkloadId its_owner, const PodClass& cls)
      : owner(its_owner), bare_class(owner ? nullptr : &cls), policy(*cls.weights), shares(policy) {}
  static Key key_of(WorkloadId owner, const PodClass& cls) { return {owner, owner ? nullptr : &cls, cls.weights}; }

  WorkloadId owner;
  const PodClass* bare_class;
  const WeightPolicy& policy;
  Apportionment shares;
};

// A pod set's active pods, by term.
struct TermCounts {
  TermCounts(const Cluster& cluster, const WeightedPodSet& pod_set);

  std::vector<std::vector<PodId>> placed;  // by term
  std::vector<PodId> waiting;              // for a node, and not gated
  int ready = 0;

  std::vector<int> counts() const;
  int size() const;
};

// Events about a pod set are filed under its Deployment or other workload, else the pod.
ObjectRef ref_to_pod_set(const Cluster& cluster, const Pod& member);
Event weights_event(ObjectRef about, std::string_view reason, std::string message);

// Knows the pod sets in the cluster, and notes for each user what has to be looked at again.
// A cluster without ratios and orders pays it one test for each change.
class WeightedPodSetIndex : private ClusterObserver {
 public:
  struct Entry {
    WeightedPodSet pod_set;
    int pods = 0;
    bool costs_are_stale = false;
    bool may_be_misplaced = false;

    // Its Pending pods were all told to wait for new nodes, and since then none of its pods has come or gone.
    bool only_awaits_nodes = false;
    // The term that scale-down last evicted one of its pods from.
    int drained_term = 0;
    Instant drained = kInfinitePast;

    // The state of `rests_until` in move_plan.h.
    int64_t misplacement_before_moves = -1;
    int pods_before_moves = 0;
    Duration rest{0};
    Instant rests_until = kInfinitePast;
  };

  explicit WeightedPodSetIndex(Cluster& cluster);

  // In the order in which they came.
  std::list<Entry>& all();
  Entry& entry_of(const Pod& pod) { return entry_of(pod.owner, *pod.cls); }
  // The weighted pods that wait for a node, in no order.
  const absl::flat_hash_set<PodId>& waiting() const { return waiting_; }
  void forget_empty_pod_sets();
  // For news that the cluster does not show, such as a failed launch.
  void reconsider();

  // Each user clears its own.
  bool restrictions_are_stale = false;
  bool costs_are_stale = false;
  Instant unreviewed_since = kNever;  // the first change that the Rebalancer has not seen
  bool has_misplaced_pods = false;    // then any change may make a move possible

 private:
  void on_pod(const PodChange& change) override;
  void on_node(const NodeChange& change) override;
  void on_object(const ObjectChange& change) override;
  void on_weighted_pod(const PodChange& change);
  Entry& entry_of(WorkloadId owner, const PodClass& cls);
  void mark(Entry& entry);
  void mark_after_node_change(bool changes_terms);
  void call_for_review() { unreviewed_since = std::min(unreviewed_since, cluster_.now()); }

  const Cluster& cluster_;
  std::list<Entry> entries_;
  absl::flat_hash_map<WeightedPodSet::Key, Entry*> by_key_;
  absl::flat_hash_set<PodId> waiting_;
  int orders_ = 0;  // the entries that have an order
  // Marks that `all` has yet to make, so that a wave of new nodes costs one walk.
  bool orders_are_stale_ = false;
  bool ratios_are_stale_ = false;
};

}  // namespace stowage::weights
