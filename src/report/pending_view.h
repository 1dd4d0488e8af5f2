#pragma once

#include <string>

#include "autoscaler/options.h"
#include "report/screen.h"
#include "sim/leftovers.h"
#include "sim/world.h"

namespace stowage {

// What is pending or stuck, and why. `explain_flags` are those that let `stowage explain` see the same cluster.
std::string pending_view(World& world, const AutoscalerOptions& options, const Leftovers& leftovers,
                         std::string_view explain_flags, const Screen& screen);

}  // namespace stowage
