#pragma once

#include <optional>
#include <span>

#include "planner/capacity_constraints.h"

// First guesses at a pool mix.
namespace stowage::planner {

enum class Guess : uint8_t { kCheap, kRoomy };

// A few of these offers that leave no pod without a machine, the choosiest pods first, at the sizes that perfect
// packing needs. Nothing if they cannot.
std::optional<PoolMix> cover(const Offerings& offerings, const PodGroups& pod_groups, std::span<const size_t> offers,
                             Guess guess);

// Adds nodes until the pool mix lacks in no constraint. Nothing if more of the same never does.
std::optional<PoolMix> filled(const CapacityConstraints& constraints, PoolMix pool_mix);

}  // namespace stowage::planner
