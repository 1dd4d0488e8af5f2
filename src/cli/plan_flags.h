#pragma once

namespace stowage {

// What only `plan` is told.
struct PlanFlags {};

}  // namespace stowage
