#pragma once

#include <optional>

#include "cli/cli.h"
#include "cli/problem_printer.h"
#include "cli/request.h"
#include "sim/simulation.h"

namespace stowage {

// One run of a command, with all that is costly to free.
struct Invocation {
  const Console& console;
  Request request;
  Diagnostics diagnostics;
  std::optional<World> world;
  std::optional<Simulation> simulation;
};

// Both take a loaded world. A check that fails is an error in the diagnostics; bad input is an InputError.
void run_simulate(Invocation& invocation);
void run_explain(Invocation& invocation);

// Both return the exit status. The second asks the cluster of a running `up`.
int run_up(Invocation& invocation, ProblemPrinter& printer);
int run_remote(Invocation& invocation, ProblemPrinter& printer);

}  // namespace stowage
