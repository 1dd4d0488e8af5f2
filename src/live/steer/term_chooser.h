#pragma once

#include <set>

#include "autoscaler/weights/lanes.h"
#include "autoscaler/weights/prospects.h"
#include "live/steer/steering_context.h"

namespace stowage::live {

// Chooses lanes for one family's pods, as the router does, but for an autoscaler that is not ours: a lane is taken to
// be able to grow if one of its pools or nodes would take the pod, unless its pools are known to be full, or a pod has
// waited for it in vain.
class TermChooser {
 public:
  TermChooser(const SteeringContext& context, Prospects& prospects, const Family& family);

  // For a pod that is pinned already. False if the lane has no room for it, and will get none.
  bool keep_in(PodId pod, int lane);
  // Nothing if it may not be pinned, or no lane can take it. A pod that cannot be replaced takes only room that there
  // is.
  std::optional<int> choose(PodId pod);
  // Of the pods that `choose` would not pin, and the terms that match nothing. To record after the what-if.
  std::vector<Event> warnings() const;

 private:
  bool works(PodId pod, const LaneStep& step);
  bool fits_empty_node(PodId pod, int lane) const;

  const SteeringContext& context_;
  Prospects& prospects_;
  const Family& family_;
  Lanes lanes_;
  std::vector<int> counts_;
  PodId last_asked_;
  std::set<std::string> refusals_;
};

}  // namespace stowage::live
