#pragma once

#include <string>

#include "scheduler/preemption.h"

namespace stowage::scheduler {

// The result of a scheduling cycle in which no node fits, with that of PostFilter.
struct FitError {
  std::string message;  // the FailedScheduling text
  PreemptionResult preemption;
  bool may_fit_when_pods_leave = false;
  bool may_fit_when_pods_come = false;
};

FitError diagnose(FilterWithNominatedPods& filters, const SchedulerProfile& profile, uint64_t seed);

}  // namespace stowage::scheduler
