#pragma once

#include <string>

#include "planner/options.h"

namespace stowage::cli {

class FlagSet;

// What only `plan` is told.
struct PlanFlags {
  planner::Options options;
  std::string prices_path;
  std::string format;  // empty: for people
  std::string cluster = "my-cluster";
};

// They fill in `plan`, which must outlive the set.
void add_planning_flags(FlagSet& flags, PlanFlags& plan);

}  // namespace stowage::cli
