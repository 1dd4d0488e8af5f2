#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>

#include "state/cluster.h"

// Ends a run that is beyond any real cluster with an InputError, before it has used the machine's memory or hours.
namespace stowage::sim {

// Keeps the sum of what the workloads ask for, and throws as soon as a change takes it, the pods or the nodes past
// their limit, whether a step, an HPA, a CronJob or the autoscaler made it. The run cannot go on after that.
class SizeLimits final : public ClusterObserver {
 public:
  explicit SizeLimits(Cluster& cluster);

  void check();

  void on_pod(const PodChange& change) override;
  void on_node(const NodeChange& change) override;
  void on_object(const ObjectChange& change) override;

 private:
  // A Deployment and its ReplicaSets ask for the same pods, so each level has its own sum.
  struct Demand {
    int64_t by_tops = 0;
    int64_t by_owners_of_pods = 0;
  };

  Demand demand_of(const Workload& workload) const;
  void recount(WorkloadId id, Demand demand);
  int64_t daemon_pods() const;
  [[noreturn]] void refuse_pods(int64_t wanted) const;

  const Cluster& cluster_;
  absl::flat_hash_map<WorkloadId, Demand> demands_;
  Demand total_;
  bool has_new_daemons_ = false;
};

// Before the clock moves by `span`, or without one until all work is done. A Job's finished pods stay.
void check_completions(const Cluster& cluster, std::optional<Duration> span);
// Before the clock of a run that began at `start` moves to `end`. It counts the events that can be foreseen.
void check_length(const Cluster& cluster, Instant start, Instant end);

}  // namespace stowage::sim
