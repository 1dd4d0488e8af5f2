#pragma once

#include "manifest/scenario/step_fields.h"
#include "model/scenario.h"

namespace stowage::manifest {

// Reads and checks the objects of an `apply` step: a path beside the Scenario, an object, or a list of either.
Step decode_apply_step(const StepFields& step);

}  // namespace stowage::manifest
