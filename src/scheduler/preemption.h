#pragma once

#include <span>
#include <string>
#include <vector>

#include "scheduler/nominated_pods_filter.h"

namespace stowage::scheduler {

struct PreemptionResult {
  NodeId node;                 // none when preemption cannot help
  std::vector<PodId> victims;  // the most important first
  std::string why_not;
  bool keeps_nomination = false;  // it is still waiting for earlier victims, or never preempts
};

// DefaultPreemption's PostFilter. `resolvable_nodes` are those where preemption may help, in slot order.
PreemptionResult plan_preemption(FilterWithNominatedPods& filters, const SchedulerProfile& profile,
                                 std::span<const NodeId> resolvable_nodes, uint64_t seed);

}  // namespace stowage::scheduler
