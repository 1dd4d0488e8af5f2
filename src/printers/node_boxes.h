#pragma once

#include <span>
#include <string>

#include "printers/pod_filter.h"
#include "printers/screen.h"

namespace stowage::printers {

// Nodes drawn side by side as boxes with their pods, in as many rows as the screen's width needs.
std::string node_boxes(const Cluster& cluster, std::span<const NodeId> nodes, const PodFilter& filter,
                       const Screen& screen);

}  // namespace stowage::printers
