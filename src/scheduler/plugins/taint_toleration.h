#pragma once

#include <algorithm>

#include "model/node.h"
#include "model/pod_spec.h"

namespace stowage::scheduler {

// TaintToleration's raw score: the fewer the better.
inline int64_t untolerated_soft_taints(const PodSpec& pod, const Node& node) {
  return std::count_if(node.taints.begin(), node.taints.end(), [&](const Taint& taint) {
    return taint.effect == TaintEffect::kPreferNoSchedule && !tolerated(taint, pod.tolerations);
  });
}

}  // namespace stowage::scheduler
