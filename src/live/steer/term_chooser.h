#pragma once

#include <set>

#include "live/steer/steering_context.h"
#include "weights/placement_simulator.h"
#include "weights/term_targets.h"

namespace stowage::live {

// Chooses terms for one pod set's pods, as the router does, but for an autoscaler that is not ours: a term is taken to
// be able to grow if one of its pools or nodes would take the pod, unless its pools are known to be full, or a pod has
// waited for it in vain.
class TermChooser {
 public:
  TermChooser(const SteeringContext& context, weights::PlacementSimulator& simulator,
              const weights::WeightedPodSet& pod_set);

  // For a pod that is pinned already. False if the term has no room for it, and will get none.
  bool keep_in(PodId pod, int term);
  // Nothing if it may not be pinned, or no term can take it. A pod that cannot be replaced takes only room that there
  // is.
  std::optional<int> choose(PodId pod);
  // Of the pods that `choose` would not pin, and the terms that match nothing. To record after the what-if.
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
  std::set<std::string> refusals_;
};

}  // namespace stowage::live
