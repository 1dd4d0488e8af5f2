#pragma once

#include <cstdint>
#include <optional>
#include <vector>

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
  struct WantedPods {
    int64_t by_top_owners = 0;
    int64_t by_direct_owners = 0;
  };

  WantedPods wanted_by(const Workload& workload) const;
  void recount(WorkloadId id, WantedPods demand);
  int64_t daemon_pods() const;
  [[noreturn]] void refuse_pods(int64_t wanted) const;

  const Cluster& cluster_;
  std::vector<WantedPods> wanted_;  // by workload slot
  WantedPods total_;
  bool has_new_daemons_ = false;
};

// Checks the pods that Jobs will add, before the clock moves by `span` or, without one, until all work is done.
void check_completions(const Cluster& cluster, std::optional<Duration> span);
// Who moves the clock. HPAs skip the syncs that only measure, unless a client may read each of them, as in `up`.
enum class HpaSyncs : uint8_t { kSkipped, kAll };
// Checks the length and the foreseeable events of a run that began at `start`, before its clock moves to `end`.
void check_length(const Cluster& cluster, Instant start, Instant end, HpaSyncs syncs = HpaSyncs::kSkipped);

}  // namespace stowage::sim
