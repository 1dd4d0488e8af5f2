#pragma once

#include <boost/json/object.hpp>

#include "printers/text.h"
#include "sim/simulation.h"

// What `explain` says of the cluster as it stands, for the page. Neither function changes the cluster.
namespace stowage::htmlreport {

// The page breaks the lines itself, and turns the colours into its own.
inline constexpr printers::Screen kPageScreen{.width = 100'000, .color = true};

// Of as many as a few seconds allow: the type Explanations of web/record.js.
boost::json::object explanations_data(sim::Simulation& simulation);

}  // namespace stowage::htmlreport
