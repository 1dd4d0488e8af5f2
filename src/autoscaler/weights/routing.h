#pragma once

#include <optional>
#include <span>
#include <vector>

#include "autoscaler/weights/family.h"
#include "autoscaler/weights/lanes.h"
#include "autoscaler/weights/prospects.h"

namespace stowage {

struct RouteChoice {
  PodId pod;
  const Route* route = nullptr;
  int lane = 0;
  int due_lane = 0;  // differs from `lane` when the pod overflows
  bool waits = false;
};

// Chooses a route for each of a family's waiting pods, in their order, and seats them in `prospects`.
// `drained_lane` is one that scale-down has just taken pods from: it counted on the room there.
std::vector<RouteChoice> choose_routes(const ScalingContext& context, Prospects& prospects, const Family& family,
                                       const Lanes& lanes, std::span<const PodId> pods,
                                       std::optional<int> drained_lane = {});

}  // namespace stowage
