#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <vector>

#include "base/vector_code.h"
#include "model/scheduler_profile.h"
#include "scheduler/fast/quick_scores.h"
#include "state/cluster.h"

namespace stowage::scheduler {

// The allocatable and requested resources of every node, as arrays by slot for vector code.
class ResourceColumns {
 public:
  // Copies the nodes whose NodeInfo has changed since the last call.
  void refresh(const Cluster& cluster);

  // Whether `score` gives exactly what the plugins give.
  static bool can_score(const SchedulerProfile& profile);
  // Sets each of `slots` to kNoFit, or to the weighted sum of NodeResourcesFit and NodeResourcesBalancedAllocation.
  void score(const SchedulerProfile& profile, const PodRequests& pod, int64_t balance_weight, const BitSet& slots,
             std::span<int32_t> scores);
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
  std::vector<int32_t> balance_;  // of the node as it stands, or kNoFit where no pod can go
  uint64_t position_ = 0;         // in the cluster's log
  std::set<uint32_t> unusual_slots_;
  bool scores_improvement_ = false;
  QuickScores quick_;
  std::vector<size_t> unsure_blocks_;  // scratch space
};

}  // namespace stowage::scheduler
