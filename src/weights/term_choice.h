#pragma once

#include <optional>
#include <span>
#include <vector>

#include "weights/placement_simulator.h"
#include "weights/term_targets.h"
#include "weights/weighted_pod_set.h"

namespace stowage::weights {

struct TermChoice {
  PodId pod;
  const NodeRestriction* restriction = nullptr;
  int term = 0;
  int due_term = 0;  // differs from `term` when the pod overflows
  bool waits = false;
};

// Chooses a node restriction for each of a pod set's waiting pods, in their order, and seats them in `simulator`.
// `drained_term` is one that scale-down has just taken pods from: it counted on the room there.
std::vector<TermChoice> choose_restrictions(const nodepools::ScalingContext& context, PlacementSimulator& simulator,
                                            const WeightedPodSet& pod_set, const TermTargets& targets,
                                            std::span<const PodId> pods, std::optional<int> drained_term = {});

}  // namespace stowage::weights
