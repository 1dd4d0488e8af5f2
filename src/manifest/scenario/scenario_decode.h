#pragma once

#include <string_view>
#include <vector>

#include "base/diagnostics.h"
#include "model/scenario.h"

namespace stowage::manifest {

// The steps of a Scenario. The objects that they apply are read and checked now, so that a mistake in the last step
// shows before the first is taken. A step with an error is left out.
std::vector<Step> decode_scenario(const yamljson::Document& scenario, Diagnostics& diagnostics);

// The word that starts each kind of step.
std::vector<std::string_view> step_keys();

}  // namespace stowage::manifest
