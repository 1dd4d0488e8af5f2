#pragma once

#include "plan/examiner.h"

namespace stowage::plan {

// Finds the sizes at which a design's offers hold, from those that arithmetic gives, and leaves the answer with the
// examiner. It gives up at a cost of `give_up_at`.
void size(Examiner& examiner, const Measures& measures, const Design& least, double give_up_at);

// For an answer that the autoscaler had to finish: tries its final sizes from the start, and smaller starts.
void restart(Examiner& examiner, const Measures& measures, const Answer& answer);

}  // namespace stowage::plan
