#pragma once

#include <cstdint>
#include <string>

#include "base/symbol.h"

namespace stowage::nodepools {

// The share of a node that counts for scale-down: its busiest of CPU and memory, or its GPUs.
struct Utilization {
  double share = 0;
  Symbol resource;
  int64_t requested = 0;  // in the scheduler's units
  int64_t allocatable = 0;
  double threshold = 0;

  bool is_low() const { return share <= threshold; }
  // "51%", rounded down as kubectl does; with a decimal where that would hide that it is above the threshold.
  std::string percent() const;
};

}  // namespace stowage::nodepools
