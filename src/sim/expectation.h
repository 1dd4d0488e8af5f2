#pragma once

#include <string>

#include "cluster/cluster.h"
#include "model/scenario.h"

namespace stowage {

// What was expected and what is there instead, or nothing when the expectation holds.
// Pods that are terminating do not count.
std::string unmet_expectation(const Cluster& cluster, const step::Expect& expect);

}  // namespace stowage
