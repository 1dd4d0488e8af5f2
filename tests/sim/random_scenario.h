#pragma once

#include <string>

#include "base/random.h"
#include "sim/simulated_writer.h"

namespace stowage::test {

inline constexpr sim::WriterFaults kRoughPort{.delay = 0.1, .conflict = 0.05, .lost_answer = 0.05, .restart = 0.02};

uint64_t scenario_seeds();

// Pools p0 and p1, Deployments w0 to w3 with some budgets, and a Scenario of scaling, drains, outages, stock-outs and
// reclaims. Its last steps end every outage and stock-out.
std::string random_scenario(Random& random);

}  // namespace stowage::test
