#pragma once

#include <optional>
#include <span>

#include "plan/measures.h"

// First guesses at a design.
namespace stowage::plan {

enum class Guess : uint8_t { kCheap, kRoomy };

// A few of these offers that leave no pod without a machine, the choosiest pods first, at the sizes that perfect
// packing needs. Nothing if they cannot.
std::optional<Design> cover(const Market& market, const Census& census, std::span<const size_t> offers, Guess guess);

// Adds nodes until the design lacks in no measure. Nothing if more of the same never does.
std::optional<Design> filled(const Measures& measures, Design design);

}  // namespace stowage::plan
