#pragma once

#include <string>

#include "scheduler/preemption.h"

namespace stowage::scheduler {

// The result of a scheduling cycle in which no node fits, with that of PostFilter.
struct FitError {
  std::string message;  // the FailedScheduling text
  PreemptionResult preemption;
};

// Runs the filters and preemption node by node.
FitError diagnose(FilterWithNominatedPods& filters, const SchedulerProfile& profile, uint64_t seed);

// The error for nodes that were rejected for these reasons, after a try at preemption on the resolvable ones.
FitError fit_error(const ReasonCounts& reasons, const BitSet& resolvable_nodes, const SchedulerProfile& profile,
                   PreemptionDryRun& dry_run);

}  // namespace stowage::scheduler
