#pragma once

#include <set>

#include "live/steer/steering_context.h"
#include "weights/placement_simulator.h"
#include "weights/term_targets.h"

namespace stowage::live {

// Chooses terms for one pod set's pods, as TermAssigner does, but for an autoscaler that is not ours: a term is taken
// to be able to grow if one of its pools or nodes would take the pod, unless its pools are known to be full, or a pod
// has waited for it in vain.
class TermChooser {
 public:
  TermChooser(const SteeringContext& context, weights::PlacementSimulator& simulator,
              const weights::WeightedPodSet& pod_set);

  // Counts a pod that is pinned already. It returns false if the term has no node for it, and will get none.
  bool keep_in(PodId pod, int term);
  // Returns nothing if the pod may not be pinned or no term can take it. An irreplaceable pod waits for no new node.
  std::optional<int> choose(PodId pod);
  // Warns of the pods that `choose` would not pin, and of the terms that match nothing. Record them after the WhatIf.
  std::vector<Event> warnings() const;

 private:
  bool works(PodId pod, const weights::PlacementAttempt& step);
  bool fits_empty_node(PodId pod, int term) const;

  const SteeringContext& context_;
  weights::PlacementSimulator& simulator_;
  const weights::WeightedPodSet& pod_set_;
  weights::TermTargets targets_;
  std::vector<int> counts_;
  PodId last_asked_;
  std::set<std::string> unpinned_reasons_;
};

}  // namespace stowage::live
