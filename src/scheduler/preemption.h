#pragma once

#include <span>
#include <string>
#include <vector>

#include "scheduler/nominated_pods_filter.h"

namespace stowage::scheduler {

struct Preemption {
  NodeId node;                 // none when preemption cannot help
  std::vector<PodId> victims;  // the most important first
  std::string why_not;
  bool keeps_nomination = false;  // it is still waiting for earlier victims, or never preempts
};

// DefaultPreemption. `promising` are the nodes whose rejection the removal of pods might change, in slot order.
Preemption plan_preemption(FilterWithNominatedPods& judge, const SchedulerProfile& profile,
                           std::span<const NodeId> promising, uint64_t seed);

}  // namespace stowage::scheduler
