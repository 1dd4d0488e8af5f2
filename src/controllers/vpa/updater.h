#pragma once

#include "controllers/disruption_controller.h"

namespace stowage::controllers {

// One round of the VerticalPodAutoscaler's updater: evicts those of these pods whose requests are too far from the
// recommendation, as far as their controllers and their budgets can spare them.
void evict_outdated_pods(Cluster& cluster, DisruptionController& budgets, const VerticalPodAutoscaler& vpa,
                         std::span<const PodId> pods);

}  // namespace stowage::controllers
