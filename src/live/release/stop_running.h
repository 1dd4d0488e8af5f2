#pragma once

#include "live/release/release.h"
#include "live/release/sweeper.h"

// A `run` that is still at work would redo what a release undoes.
namespace stowage::live {

// Scales the Deployment that the options name to zero, and waits for its pods to end, for their timeout at most.
void stop_deployment(kubeclient::Api& api, Sweeper& sweeper, const ReleaseOptions& options,
                     const std::function<void(const std::string&)>& print);
// False, and told as something that is left, if one of the Leases is still being renewed after that timeout.
bool has_run_stopped(kubeclient::Api& api, Sweeper& sweeper, const ReleaseOptions& options, Diagnostics& diagnostics);

}  // namespace stowage::live
