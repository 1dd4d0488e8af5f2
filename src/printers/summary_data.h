#pragma once

#include <span>
#include <string>

#include "base/diagnostics.h"
#include "sim/availability.h"
#include "sim/history.h"
#include "sim/unfinished.h"

namespace stowage::printers {

// The JSON of `simulate -o summary`.
std::string summary_json(const sim::History& history, std::span<const sim::WorkloadAvailability> workloads,
                         const sim::Unfinished& unfinished, std::span<const Diagnostic> problems);

}  // namespace stowage::printers
