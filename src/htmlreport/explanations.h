#pragma once

#include <boost/json/object.hpp>

#include "printers/text.h"
#include "sim/simulation.h"

// The answers of `explain` that the page embeds.
namespace stowage::htmlreport {

// The page breaks the lines itself, and turns the colours into its own.
inline constexpr printers::Screen kPageScreen{.width = 100'000, .color = true};

// Explains as many pods and nodes as a few seconds allow, as the type Explanations of web/record.js. The cluster is
// left as it was.
boost::json::object explanations_data(sim::Simulation& simulation);

}  // namespace stowage::htmlreport
