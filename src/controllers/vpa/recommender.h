#pragma once

#include <absl/container/flat_hash_map.h>

#include "controllers/usage.h"

// The VerticalPodAutoscaler's recommender, with its default flags.
namespace stowage::controllers {

// The pods of a workload and of what it owns, oldest first.
std::vector<PodId> pods_under(const Cluster& cluster, WorkloadId workload);

class VpaSampler {
 public:
  // Adds this minute's use of the target's pods to the history.
  void sample(const Cluster& cluster, const Workload& target, std::span<const PodId> pods,
              std::vector<ContainerHistory>& history);

 private:
  // A container's highest use of memory in its present day, which is in the histogram already.
  struct Peak {
    Instant day_end = kInfinitePast;
    int64_t bytes = 0;
  };

  absl::flat_hash_map<std::pair<PodId, Symbol>, Peak> peaks_;
};

// Recommends for each container of the template that has a history, in each resource that was measured.
std::vector<ContainerRecommendation> recommend(const VerticalPodAutoscaler& vpa, const PodSpec& pod);

}  // namespace stowage::controllers
