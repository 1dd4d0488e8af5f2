#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cluster/cluster.h"
#include "model/scheduler_profile.h"

namespace stowage {

// A node's own score where the pod does not fit. Real scores are never negative.
inline constexpr int32_t kNoFit = -1;

// CPU, memory and pod room of every node, as arrays by slot for vector code.
class RoomColumns {
 public:
  // Copies the nodes whose load has changed since the last call.
  void refresh(const Cluster& cluster);

  // Whether `score` gives exactly what the plugins give.
  bool can_score(const SchedulerProfile& profile) const;
  // For each slot: kNoFit, or the weighted sum of NodeResourcesFit and NodeResourcesBalancedAllocation.
  void score(const SchedulerProfile& profile, const PodDemand& pod, int64_t balance_weight,
             std::span<int32_t> scores) const;

  // Amounts are whole numbers, held as doubles because vector units cannot divide integers.
  struct Resource {
    std::vector<double> allocatable;
    std::vector<double> requested;
    std::vector<double> scoring;
  };

 private:
  void copy(size_t slot, const NodeLoad* load);

  Resource cpu_;
  Resource memory_;
  std::vector<int32_t> has_pod_room_;
  std::vector<uint64_t> stamps_;
  bool exact_ = true;
};

}  // namespace stowage
