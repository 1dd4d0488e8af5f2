#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "state/cluster.h"

namespace stowage::sim {

// The number of a workload's pods that were available over a run.
struct WorkloadAvailability {
  std::string name;  // "namespace/name"
  WorkloadKind kind = WorkloadKind::kDeployment;
  int replicas = 0;  // this and the next are as of the end
  int available = 0;
  // These count from when it first had all its pods. The first is unset if it never did.
  std::optional<int> lowest_available;
  Duration below_replicas{0};
};

// Follows the workloads that keep a number of pods running, from the moment it is made.
class AvailabilityRecorder final : public ClusterObserver {
 public:
  explicit AvailabilityRecorder(Cluster& cluster);

  void on_pod(const PodChange& change) override;
  void on_node(const NodeChange& change) override;
  void on_object(const ObjectChange& change) override;

  // Counts the workloads that have changed. It is called once the cluster has settled, so no passing state counts.
  void sample();
  // The workloads that exist now, by name.
  std::vector<WorkloadAvailability> workloads() const;

 private:
  struct SampledWorkload {
    WorkloadAvailability figures;
    Instant sampled;

    Duration below_replicas_until(Instant now) const;
  };

  void mark(WorkloadId workload);

  const Cluster& cluster_;
  std::set<WorkloadId> changed_;
  std::map<WorkloadId, SampledWorkload> entries_;
};

}  // namespace stowage::sim
