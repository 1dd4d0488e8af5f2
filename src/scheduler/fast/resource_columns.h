#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <vector>

#include "model/scheduler_profile.h"
#include "state/cluster.h"

namespace stowage::scheduler {

// A node's own score where the pod does not fit. Real scores are never negative.
inline constexpr int32_t kNoFit = -1;

// The room on every node, as arrays by slot for vector code.
class ResourceColumns {
 public:
  // Copies the nodes whose load has changed since the last call.
  void refresh(const Cluster& cluster);

  // Whether `score` gives exactly what the plugins give.
  static bool can_score(const SchedulerProfile& profile);
  // For each slot: kNoFit, or the weighted sum of NodeResourcesFit and NodeResourcesBalancedAllocation.
  void score(const SchedulerProfile& profile, const PodRequests& pod, int64_t balance_weight,
             std::span<int32_t> scores) const;
  // Sets kNoFit where less than `wanted` is free of another resource. Its column is kept from then on.
  void rule_out_short(const Cluster& cluster, Symbol resource, int64_t wanted, std::span<int32_t> scores);
  // Nodes that `score` passes over as kNoFit, because they offer no CPU or memory, or vast amounts.
  const std::set<uint32_t>& odd_slots() const { return odd_slots_; }

  // Amounts are whole numbers, held as doubles because vector units cannot divide integers.
  struct Resource {
    std::vector<double> allocatable;
    std::vector<double> percent_per_unit;
    std::vector<double> requested;
    std::vector<double> scoring;
  };

 private:
  struct Extra {
    Symbol name;
    std::vector<int64_t> free;
  };

  void copy(size_t slot, const NodeInfo* node_info);

  Resource cpu_;
  Resource memory_;
  std::vector<Extra> extras_;
  std::vector<int32_t> shut_;  // kNoFit where no pod can go, else 0
  std::vector<uint64_t> stamps_;
  std::set<uint32_t> odd_slots_;
};

}  // namespace stowage::scheduler
