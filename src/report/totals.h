#pragma once

#include <span>
#include <string>

#include "report/screen.h"
#include "sim/availability.h"
#include "sim/history.h"

namespace stowage {

// The run in figures: pods and their availability, peak and final size, time spent Pending, evictions and cost.
std::string totals_view(const Cluster& cluster, const History& history, std::span<const WorkloadAvailability> workloads,
                        const Screen& screen);

}  // namespace stowage
