#pragma once

#include <vector>

#include "weights/move_plan.h"
#include "weights/weighted_pod_set_index.h"

// Which of a plan's moves are made now.
namespace stowage::weights {

// Moves whose replacements land where the pods were, for a reason that the plan cannot see, must not go on for ever.
// Judges how the pod set's last moves went, and says from when it may move again.
Instant rests_until(WeightedPodSetIndex::Entry& entry, const TermCounts& term_counts, const MovePlan& plan,
                    Instant now);

// Those that have their room, as far as the budgets and the pod set's limit allow. The caller evicts their pods.
std::vector<MovePlan::Move> begin_moves(const Cluster& cluster, WeightedPodSetIndex::Entry& entry,
                                        const TermCounts& term_counts, const MovePlan& plan);
// To record once the eviction is accepted.
Event move_event(const Cluster& cluster, const WeightedPodSet& pod_set, const TermCounts& term_counts,
                 const MovePlan::Move& move);

}  // namespace stowage::weights
