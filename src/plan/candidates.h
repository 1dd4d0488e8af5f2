#pragma once

#include <vector>

#include "plan/examiner.h"

namespace stowage::plan {

struct CandidateQuery {
  double below = 0;  // their cost
  size_t count = 0;
  size_t most_pools = 0;
  // Else a few sizes of each pool, and only the likeliest design of each mix of offers.
  bool every_size = false;
};

struct Candidates {
  std::vector<Design> designs;  // the likeliest to hold first
  bool is_complete = false;     // there is no other
};

// Designs not yet examined that lack in no measure. Where there may be more than three pools, they are the examiner's
// best with one or two of its pools replaced.
Candidates find_candidates(const Examiner& examiner, const Measures& measures, const CandidateQuery& query);

}  // namespace stowage::plan
