#pragma once

#include <vector>

#include "scheduler/nominated_pods_filter.h"
#include "scheduler/scorer.h"

namespace stowage::scheduler {

// One scheduling cycle, node by node and without caches. It serves `explain`, and is the fast path's oracle.
struct Ranking {
  std::vector<ScoredNode> feasible;  // finished, in slot order
  NodeId best;                       // none when nothing fits
};

Ranking rank_nodes(FilterWithNominatedPods& filters, Scorer& scorer, uint64_t seed);

// The node that preemption cleared for the pod, if the pod fits there now. It is then taken without scoring.
NodeId usable_nomination(FilterWithNominatedPods& filters);

}  // namespace stowage::scheduler
