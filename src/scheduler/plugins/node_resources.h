#pragma once

#include <string>
#include <vector>

#include "cluster/node_load.h"
#include "model/scheduler_profile.h"
#include "scheduler/rejection.h"

namespace stowage {

// NodeResourcesFit's filter.
class ResourceFilter {
 public:
  struct Shortage {
    Symbol resource;  // `pods` too
    int64_t wanted = 0;
    int64_t used = 0;
    int64_t allocatable = 0;
  };

  ResourceFilter(const SchedulerProfile& profile, const PodClass& pod);

  const Resources& wanted() const { return wanted_; }
  Rejection check(const NodeLoad& load) const;
  std::vector<Shortage> shortages(const NodeLoad& load) const;
  std::vector<std::string> reasons(const NodeLoad& load) const;

 private:
  template <class Report>
  void find_shortages(const NodeLoad& load, Report&& report) const;

  Resources wanted_;  // without those that the profile ignores
};

// The scores of NodeResourcesFit and NodeResourcesBalancedAllocation, from 0 to 100.
int64_t fit_score(const ScoringStrategy& strategy, const PodDemand& pod, const NodeLoad& load);
int64_t balance_score(const std::vector<WeightedResource>& resources, const PodDemand& pod, const NodeLoad& load);
// False for a pod that asks for none of the resources: balance does not score it.
bool affects_balance(const std::vector<WeightedResource>& resources, const PodDemand& pod);

}  // namespace stowage
