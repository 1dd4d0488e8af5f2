#pragma once

#include <string>

#include "printers/listings.h"
#include "printers/text.h"

namespace stowage::printers {

// The nodes, pool by pool: as boxes when they fit a screen, else as a table with a row for each node or zone.
std::string cluster_view(const Cluster& cluster, const PodFilter& filter, const Screen& screen);

}  // namespace stowage::printers
