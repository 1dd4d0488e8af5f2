#pragma once

#include <boost/json/object.hpp>

#include <string>

#include "model/target.h"
#include "report/screen.h"
#include "sim/simulation.h"

// What `explain` says of the cluster as it stands, for the page. Neither function changes the cluster.
namespace stowage::page {

// The page breaks the lines itself, and turns the colours into its own.
inline constexpr Screen kPageScreen{.width = 100'000, .color = true};

// Of a pod or a node. Throws InputError when there is none.
std::string explanation_of(Simulation& simulation, const Target& target);

// Of as many as a few seconds allow: the type Explanations of web/record.js.
boost::json::object explanations_data(Simulation& simulation);

}  // namespace stowage::page
