#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <vector>

#include "base/vector_code.h"
#include "model/scheduler_profile.h"
#include "state/cluster.h"

namespace stowage::scheduler {

// A node's own score where the pod does not fit. Real scores are never negative.
inline constexpr int32_t kNoFit = -1;

// The allocatable and requested resources of every node, as arrays by slot for vector code.
class ResourceColumns {
 public:
  // Copies the nodes whose NodeInfo has changed since the last call.
  void refresh(const Cluster& cluster);

  // Whether `score` gives exactly what the plugins give.
  static bool can_score(const SchedulerProfile& profile);
  // Sets each slot to kNoFit, or to the weighted sum of NodeResourcesFit and NodeResourcesBalancedAllocation.
  void score(const SchedulerProfile& profile, const PodRequests& pod, int64_t balance_weight,
             std::span<int32_t> scores) const;
  // Nodes that `score` passes over as kNoFit, because they offer no CPU or memory, or vast amounts.
  const std::set<uint32_t>& unusual_slots() const { return unusual_slots_; }

  // Amounts are whole numbers, held as doubles because vector units cannot divide integers.
  struct Resource {
    std::vector<double> allocatable;
    std::vector<double> percent_per_unit;
    std::vector<double> requested;
    std::vector<double> scoring;
  };

 private:
  void copy(size_t slot, const NodeInfo* node_info);

  Resource cpu_;
  Resource memory_;
  std::vector<int32_t> closed_;  // kNoFit where no pod can go, else 0
  uint64_t position_ = 0;        // in the cluster's log
  std::set<uint32_t> unusual_slots_;
  bool scores_improvement_ = false;
};

}  // namespace stowage::scheduler
