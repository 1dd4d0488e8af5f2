#pragma once

#include <string>
#include <vector>

#include "cli/console.h"

namespace stowage::cli {

// Runs the whole program. `args` are those after its name. Returns the exit status.
int run_cli(const std::vector<std::string>& args, const Console& console);

}  // namespace stowage::cli
