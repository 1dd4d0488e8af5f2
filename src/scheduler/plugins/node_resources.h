#pragma once

#include <string>
#include <vector>

#include "scheduler/framework/filter_plugin.h"

namespace stowage::scheduler {

// Rejects a node that has too little of a resource free, or no place for another pod.
class NodeResourcesFit {
 public:
  struct Shortage {
    Symbol resource;  // `pods` too
    int64_t wanted = 0;
    int64_t used = 0;
    int64_t allocatable = 0;
  };

  static constexpr Plugin kPlugin = Plugin::kNodeResourcesFit;
  explicit NodeResourcesFit(const PreFilterInput& input);

  bool is_active() const { return true; }
  FilterStatus filter(const Node& /*node*/, const NodeInfo& node_info) const { return check(node_info); }
  std::vector<std::string> reasons(FilterStatus status, const Node& node, const NodeInfo& node_info) const;

  const Resources& wanted() const { return wanted_; }
  FilterStatus check(const NodeInfo& node_info) const;
  std::vector<Shortage> shortages(const NodeInfo& node_info) const;

 private:
  template <class Report>
  void find_shortages(const NodeInfo& node_info, Report&& report) const;

  Resources wanted_;  // without those that the profile ignores
};

// The scores of NodeResourcesFit and NodeResourcesBalancedAllocation, from 0 to 100.
int64_t fit_score(const ScoringStrategy& strategy, const PodRequests& pod, const NodeInfo& node_info);
int64_t balance_score(const std::vector<WeightedResource>& resources, const PodRequests& pod,
                      const NodeInfo& node_info);
// False for a pod that asks for none of the resources: balance does not score it.
bool affects_balance(const std::vector<WeightedResource>& resources, const PodRequests& pod);

}  // namespace stowage::scheduler
