#pragma once

#include <functional>
#include <string>
#include <vector>

#include "weights/placement_simulator.h"
#include "weights/weighted_pod_set.h"

namespace stowage::weights {

// What it takes to bring a pod set's running pods to where its ratio or order wants them.
struct MovePlan {
  enum class Extent : uint8_t { kWhole, kNextMoves };

  struct Move {
    enum class Need : uint8_t {
      kNothing,
      kTime,   // its node is on its way, or has yet to prove itself, or an earlier move waits
      kNode,   // one has to be asked for
      kProbe,  // the groups that could take it are in doubt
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
  // When the first of the nodes that have yet to prove themselves will have.
  Instant proven_at = kNever;
  // What keeps misplaced pods where they are, if anything does.
  std::string obstacle;
};

// `simulator` is asked for only if some pod may have to move. The pods that need a node are left on none in it.
MovePlan plan_moves(const WeightsContext& context, const WeightedPodSet& pod_set, const TermCounts& term_counts,
                    const std::function<PlacementSimulator&()>& simulator,
                    MovePlan::Extent extent = MovePlan::Extent::kWhole);

}  // namespace stowage::weights
