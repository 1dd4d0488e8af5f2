#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <vector>

#include "state/cluster.h"

namespace stowage::controllers {

// Measures the pods' present use, as metrics-server would. A workload's load is shared equally by its ready pods, those
// of its ReplicaSets or Jobs included. A meter serves one instant, in which the cluster must not change.
class UsageMeter {
 public:
  explicit UsageMeter(const Cluster& cluster) : cluster_(cluster) {}

  // In thousandths of a core, or in bytes, rounded up; zero for a running pod that is not ready.
  // Nothing when no load gives that resource, the pod is not running, or its node is not ready.
  std::optional<int64_t> use_of(const Pod& pod, Symbol resource);

  // The workloads whose load the pods measured so far share, or could share.
  const std::vector<WorkloadId>& owners() const { return owners_; }
  // The next time at which one of those loads may change.
  Instant next_change() const { return next_change_; }

 private:
  struct Share {
    std::optional<int64_t> milli_cpu;
    std::optional<int64_t> memory;
  };

  Share share_under(WorkloadId owner, int depth);
  std::optional<int64_t> divide(const std::optional<TimeSeries>& curve, Instant since, int pods);

  const Cluster& cluster_;
  absl::flat_hash_map<WorkloadId, Share> shares_;
  WorkloadId last_owner_;
  Share last_share_;
  std::vector<WorkloadId> owners_;
  Instant next_change_ = kNever;
};

// The containers that run for as long as the pod does: sidecars too.
std::vector<const Container*> lasting_containers(const PodSpec& spec);

// The part of a pod's use that falls to a container: in proportion to their requests, or equally where none has one.
// Nothing when the pod has no such container.
std::optional<double> container_share(const PodSpec& spec, Symbol container, Symbol resource);

}  // namespace stowage::controllers
