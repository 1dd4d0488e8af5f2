#pragma once

#include <string>

#include "plan/options.h"

namespace stowage {

class FlagSet;

// What only `plan` is told.
struct PlanFlags {
  plan::Options options;
  std::string prices_path;
  std::string format;  // empty: for people
  std::string cluster = "my-cluster";
};

// They fill in `plan`, which must outlive the set.
void add_planning_flags(FlagSet& flags, PlanFlags& plan);

}  // namespace stowage
