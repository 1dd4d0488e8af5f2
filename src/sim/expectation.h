#pragma once

#include <string>

#include "model/scenario.h"
#include "state/cluster.h"

namespace stowage::sim {

// What was expected and what is there instead, or nothing when the expectation holds.
// Pods that are terminating do not count.
std::string unmet_expectation(const Cluster& cluster, const step::Expect& expect);

}  // namespace stowage::sim
