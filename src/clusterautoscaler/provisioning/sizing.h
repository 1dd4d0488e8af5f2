#pragma once

#include <span>

#include "nodepools/offerings.h"

// Weighs a machine type for a batch of pods by arithmetic alone. The scheduler's filters have the last word.
namespace stowage::clusterautoscaler {

struct PodBatch {
  const PodClass* cls = nullptr;
  int64_t pods = 0;
};

// What up to `most_nodes` of a furnished offer cost, over what the pods that they take are worth. Lower is better.
// The first batch must fit it; the others come along if they can.
double cost_for_batches(const nodepools::Offering& offer, std::span<const PodBatch> batches, int most_nodes);

}  // namespace stowage::clusterautoscaler
