#pragma once

#include <vector>

#include "planner/mix_evaluator.h"

namespace stowage::planner {

struct CandidateQuery {
  double below = 0;  // the cost that a candidate must undercut
  size_t count = 0;
  size_t max_pools = 0;
  // If it is false, only a few sizes of each pool are tried, and only the likeliest mix of each set of offerings is
  // kept.
  bool every_size = false;
};

struct Candidates {
  std::vector<PoolMix> mixes;  // the likeliest to be feasible first
  bool is_complete = false;    // there is no other
};

// Finds mixes that meet every constraint and have not been simulated yet. Where there may be more than three pools,
// they are the evaluator's best with one or two of its pools replaced.
Candidates find_candidates(const MixEvaluator& evaluator, const CapacityConstraints& constraints,
                           const CandidateQuery& query);

}  // namespace stowage::planner
