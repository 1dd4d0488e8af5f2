#pragma once

#include <span>
#include <string>

#include "base/diagnostics.h"
#include "sim/availability.h"
#include "sim/history.h"
#include "sim/leftovers.h"

namespace stowage {

// The JSON of `simulate -o summary`.
std::string summary_json(const History& history, std::span<const WorkloadAvailability> workloads,
                         const Leftovers& leftovers, std::span<const Problem> problems);

}  // namespace stowage
