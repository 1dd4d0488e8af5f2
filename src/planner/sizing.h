#pragma once

#include "planner/mix_evaluator.h"

namespace stowage::planner {

// Finds the sizes at which a pool mix's offers hold, from those that arithmetic gives, and leaves the answer with the
// evaluator. It gives up at a cost of `give_up_at`.
void size(MixEvaluator& evaluator, const CapacityConstraints& constraints, const PoolMix& least, double give_up_at);

// For an answer that the autoscaler had to finish: tries its final sizes from the start, and smaller starts.
void restart(MixEvaluator& evaluator, const CapacityConstraints& constraints, const FeasibleMix& answer);

}  // namespace stowage::planner
