#pragma once

#include <string>

#include "report/screen.h"
#include "sim/history.h"

namespace stowage {

// What happened when. Alike happenings are folded, over longer spans the more there are.
// With `last_expectation_failed`, the run ended at an `expect`.
std::string timeline_view(const History& history, bool last_expectation_failed, const Screen& screen);

}  // namespace stowage
