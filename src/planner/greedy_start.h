#pragma once

#include <optional>
#include <span>

#include "planner/capacity_constraints.h"

// Greedy first mixes, from which the search starts.
namespace stowage::planner {

enum class GreedyGoal : uint8_t { kCheapest, kFewestPools };

// Chooses a few of the `allowed` offerings so that every pod has a machine, the most constrained pods first, at the
// sizes that perfect packing needs. Returns nothing if they cannot.
std::optional<PoolMix> greedy_mix(const Offerings& offerings, const PodGroups& pod_groups,
                                  std::span<const size_t> allowed, GreedyGoal goal);

// Adds nodes until the mix meets every constraint. Returns nothing if more of the same never does.
std::optional<PoolMix> grown_to_meet(const CapacityConstraints& constraints, PoolMix mix);

}  // namespace stowage::planner
