#pragma once

#include <memory>

#include "live/api_port.h"
#include "live/options.h"

namespace stowage::live {

// Keeps ratios and orders beside the stock scheduler and autoscaler. `writer` is null in a dry run.
std::unique_ptr<Controller> make_steering(const RunOptions& options, Cluster& cluster, kube::Api& api, Port& port,
                                          ApiPort* writer);

}  // namespace stowage::live
