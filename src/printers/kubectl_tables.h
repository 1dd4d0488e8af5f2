#pragma once

#include <string>

#include "printers/pod_filter.h"

namespace stowage::printers {

// As `kubectl get nodes -o wide`, then `kubectl get pods -A -o wide`, and `kubectl get hpa -A` if there are any.
std::string wide_tables(const Cluster& cluster, const PodFilter& filter);

}  // namespace stowage::printers
