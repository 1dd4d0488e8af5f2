#pragma once

#include <string>

#include "model/policy.h"

namespace stowage {

// Gives containers the range's default requests and limits where they state none.
void fill_from_range(PodSpec& spec, const LimitRange& range);
// How the pod breaks the range, in the API server's words; empty when it does not.
std::string breach_of_range(const PodSpec& spec, const LimitRange& range);

}  // namespace stowage
