#pragma once

#include "autoscaler/weights/lanes.h"
#include "autoscaler/weights/prospects.h"
#include "live/steer/steering_context.h"

namespace stowage::live {

// Chooses lanes for one family's pods, as the router does, but for an autoscaler that is not ours: a lane is taken to
// be able to grow unless its pools are known to be full, or a pod has waited for it in vain.
class TermChooser {
 public:
  TermChooser(const SteeringContext& context, Prospects& prospects, const Family& family);

  // For a pod that is pinned already. False if the lane has no room for it, and will get none.
  bool keep_in(PodId pod, int lane);
  // Nothing if no lane can take it. A pod that may not wait takes only room that there is.
  std::optional<int> choose(PodId pod, bool may_wait);

 private:
  bool works(PodId pod, const LaneStep& step);

  const SteeringContext& context_;
  Prospects& prospects_;
  const Family& family_;
  Lanes lanes_;
  std::vector<int> counts_;
};

}  // namespace stowage::live
