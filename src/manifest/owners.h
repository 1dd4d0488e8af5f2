#pragma once

#include "base/diagnostics.h"
#include "codec/decode/decode.h"
#include "state/cluster.h"

namespace stowage::manifest {

// Finds the owners that objects name, and puts a stand-in into the cluster for each one that it lacks.
class Owners {
 public:
  // Construct it once the input's workloads are in the cluster.
  explicit Owners(Cluster& cluster);

  WorkloadId of_workload(Symbol ns, const codec::OwnerRef& ref);
  WorkloadId of_pod(const codec::DecodedPod& pod, const codec::OwnerRef& ref);
  // Once the pods are in the cluster: gives each assumed owner the template, selector and count of its pods.
  void describe_assumed(Diagnostics& diagnostics);

 private:
  WorkloadId find_or_add(Symbol ns, const codec::OwnerRef& ref);
  WorkloadId deployment_selecting(Symbol ns, const Labels& labels, std::string_view replica_set) const;
  void join_deployments();

  Cluster& cluster_;
  bool dump_has_replica_sets_ = false;
  absl::flat_hash_map<Symbol, std::vector<WorkloadId>> deployments_;  // by namespace
  std::vector<WorkloadId> assumed_;
};

// The owner that `ref` names; no id when the cluster lacks it.
WorkloadId find_owner(const Cluster& cluster, Symbol ns, const codec::OwnerRef& ref);
// A placeholder, in the state kMissing, for an owner that the cluster lacks.
Workload placeholder_owner(Symbol ns, const codec::OwnerRef& ref);
}  // namespace stowage::manifest
