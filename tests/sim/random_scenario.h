#pragma once

#include <string>

#include "base/random.h"

namespace stowage::test {

// Pools p0 and p1, Deployments w0 to w3 with some budgets, and a Scenario of scaling, drains, outages, stock-outs and
// reclaims. Its last steps end every outage and stock-out.
std::string random_scenario(Random& random);

}  // namespace stowage::test
