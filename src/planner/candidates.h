#pragma once

#include <vector>

#include "planner/mix_evaluator.h"

namespace stowage::planner {

struct CandidateQuery {
  double below = 0;  // their cost
  size_t count = 0;
  size_t most_pools = 0;
  // Else a few sizes of each pool, and only the likeliest pool mix of each mix of offers.
  bool every_size = false;
};

struct Candidates {
  std::vector<PoolMix> pool_mixes;  // the likeliest to hold first
  bool is_complete = false;         // there is no other
};

// Designs not yet examined that lack in no constraint. Where there may be more than three pools, they are the
// evaluator's best with one or two of its pools replaced.
Candidates find_candidates(const MixEvaluator& evaluator, const CapacityConstraints& constraints,
                           const CandidateQuery& query);

}  // namespace stowage::planner
