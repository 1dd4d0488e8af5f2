#pragma once

#include "apiserver/backend.h"

namespace stowage::apiserver {

// The NodeMetrics of the ready nodes, or the PodMetrics of the running pods of a namespace or of all, in list order.
// A pod uses its share of its workload's load, and nothing without one.
std::vector<StoredObjectPtr> measure(Backend& backend, const ApiResource& resource, std::string_view ns);

}  // namespace stowage::apiserver
