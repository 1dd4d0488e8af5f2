#pragma once

#include <string_view>
#include <vector>

#include "manifest/scenario/step_fields.h"
#include "model/scenario.h"

namespace stowage::manifest {

// The fields that a `load` step may have beside its object.
std::vector<std::string_view> load_step_keys();
// Reads its curve now, so that a mistake in it shows before the run.
Step decode_load_step(const StepFields& step, std::string_view key);

}  // namespace stowage::manifest
