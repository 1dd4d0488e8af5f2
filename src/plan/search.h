#pragma once

#include <optional>

#include "plan/examiner.h"

namespace stowage::plan {

struct Findings {
  std::optional<Answer> best_of_one_type;
  size_t most_pools = 0;
  // Every cheaper design within `most_pools` was ruled out by arithmetic or simulated.
  bool is_exhaustive = false;
};

// Leaves the cheapest design that it finds with the examiner. Its effort is counted in pods, not in time, so the same
// input gives the same answer. Throws InputError if --pools is too few.
Findings search(Examiner& examiner, const Measures& measures, const Census& census, const Options& options);

}  // namespace stowage::plan
