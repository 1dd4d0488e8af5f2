#pragma once

#include <functional>
#include <string>
#include <vector>

#include "weights/placement_simulator.h"
#include "weights/weighted_pod_set.h"

namespace stowage::weights {

// The moves that bring a pod set's running pods to where its ratio or order wants them.
struct MovePlan {
  enum class Extent : uint8_t { kWhole, kNextMoves };

  struct Move {
    enum class Need : uint8_t {
      kNothing,
      kTime,   // its node is on its way, or has yet to prove itself, or an earlier move waits
      kNode,   // one has to be asked for
      kProbe,  // the groups that could take it have recently failed
    };

    PodId pod;
    int from = 0;
    int to = 0;
    Need need = Need::kNothing;
    const NodeRestriction* restriction = nullptr;
    const nodepools::NodeGroupState* group = nullptr;  // that it goes to, if any
  };

  std::vector<Move> moves;    // in the order in which to make them
  bool is_cut_short = false;  // more moves follow, to the same terms
  bool is_misplaced = false;
  // A measure that every move that works lowers.
  int64_t misplacement = 0;
  // The earliest time at which a new node that a move waits for is old enough to take returns.
  Instant proven_at = kNever;
  // The reason why misplaced pods stay where they are, if there is one.
  std::string blocked_reason;
};

// `simulator` is asked for only if some pod may have to move. The pods that need a node are left on none in it.
MovePlan plan_moves(const WeightsContext& context, const WeightedPodSet& pod_set, const TermCounts& term_counts,
                    const std::function<PlacementSimulator&()>& simulator,
                    MovePlan::Extent extent = MovePlan::Extent::kWhole);

// Moves whose replacements land where the pods were, for a reason that the plan cannot see, must not go on for ever.
// Checks whether the pod set's last moves helped, and returns from when it may move again.
Instant rests_until(WeightedPodSetIndex::Entry& entry, const TermCounts& term_counts, const MovePlan& plan,
                    Instant now);

// Returns the moves that need nothing more, within the budgets and the pod set's limit. The caller evicts their pods.
std::vector<MovePlan::Move> begin_moves(const Cluster& cluster, WeightedPodSetIndex::Entry& entry,
                                        const TermCounts& term_counts, const MovePlan& plan);
// The caller records it once the eviction is accepted.
Event move_event(const Cluster& cluster, const WeightedPodSet& pod_set, const TermCounts& term_counts,
                 const MovePlan::Move& move);

}  // namespace stowage::weights
