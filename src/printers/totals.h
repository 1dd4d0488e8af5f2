#pragma once

#include <span>
#include <string>

#include "printers/screen.h"
#include "sim/availability.h"
#include "sim/history.h"

namespace stowage::printers {

// The run in figures: pods and their availability, peak and final size, time spent Pending, evictions and cost.
std::string totals_view(const Cluster& cluster, const sim::History& history,
                        std::span<const sim::WorkloadAvailability> workloads, const Screen& screen);

}  // namespace stowage::printers
