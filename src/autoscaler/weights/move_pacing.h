#pragma once

#include <vector>

#include "autoscaler/weights/family_watch.h"
#include "autoscaler/weights/move_plan.h"

// Which of a plan's moves are made now.
namespace stowage {

// Moves whose replacements land where the pods were, for a reason that the plan cannot see, must not go on for ever.
// Judges how the family's last moves went, and says from when it may move again.
Instant rests_until(FamilyWatch::Entry& entry, const Census& census, const MovePlan& plan, Instant now);

// Those that have their room, as far as the budgets and the family's limit allow. The caller evicts their pods.
std::vector<MovePlan::Move> begin_moves(const Cluster& cluster, FamilyWatch::Entry& entry, const Census& census,
                                        const MovePlan& plan);
// To record once the eviction is accepted.
Event move_event(const Cluster& cluster, const Family& family, const Census& census, const MovePlan::Move& move);

}  // namespace stowage
