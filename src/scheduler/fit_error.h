#pragma once

#include <string>

#include "scheduler/preemption.h"

namespace stowage::scheduler {

// What becomes of a pod that fits no node.
struct FitError {
  std::string message;  // the FailedScheduling text
  Preemption preemption;
  bool may_fit_when_pods_leave = false;
  bool may_fit_when_pods_come = false;
};

FitError diagnose(FilterWithNominatedPods& judge, const SchedulerProfile& profile, uint64_t seed);

}  // namespace stowage::scheduler
