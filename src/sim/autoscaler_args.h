#pragma once

#include <boost/json/object.hpp>

#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "nodepools/options.h"
#include "state/cluster.h"

// The flags that a Cluster Autoscaler in the input runs with.
namespace stowage::sim {

// On its Deployment in a snapshot, which keeps no args: the flags that Stowage models, separated by spaces.
inline const Symbol kAutoscalerFlagsAnnotation{"stowage.dev/autoscaler-flags"};

// Each as "--NAME=VALUE". Flags that Stowage does not model are left out, and a value that it cannot read is replaced,
// since either could be a secret. Empty for any other pod.
std::vector<std::string> autoscaler_args_in(const boost::json::object& pod_spec);

// Those of the cluster's Cluster Autoscaler that can be used, but for the flags named in `given`. It notes them.
std::vector<std::string> find_autoscaler_args(const Cluster& cluster, const std::vector<std::string>& given,
                                              Diagnostics& diagnostics);
nodepools::AutoscalerOptions with_autoscaler_args(nodepools::AutoscalerOptions options,
                                                  const std::vector<std::string>& args);

}  // namespace stowage::sim
