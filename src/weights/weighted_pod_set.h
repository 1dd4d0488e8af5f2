#pragma once

#include <tuple>
#include <vector>

#include "state/cluster.h"
#include "weights/apportionment.h"

namespace stowage::weights {

// The pods that keep one ratio or order together: those of one controller with the same policy, or alike bare pods.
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

// Where a pod set's active pods are.
struct TermCounts {
  TermCounts(const Cluster& cluster, const WeightedPodSet& pod_set);

  std::vector<std::vector<PodId>> placed;  // by term
  std::vector<PodId> waiting;              // for a node, and not gated
  int ready = 0;

  std::vector<int> counts() const;
  int size() const;
};

// What events about a pod set are filed under: its Deployment or other workload, else the pod.
ObjectRef ref_to_pod_set(const Cluster& cluster, const Pod& member);
Event weights_event(ObjectRef about, std::string_view reason, std::string message);

}  // namespace stowage::weights
