#pragma once

#include <string>

#include "report/screen.h"
#include "sim/history.h"

namespace stowage {

// The run in figures: pods, peak and final size, time spent Pending, evictions and cost.
std::string totals_view(const Cluster& cluster, const History& history, const Screen& screen);

}  // namespace stowage
