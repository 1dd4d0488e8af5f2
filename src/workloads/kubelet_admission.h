#pragma once

#include <optional>

#include "cluster/cluster.h"

namespace stowage::workloads {

// Why the kubelet of its node would refuse a pod that no scheduler has checked.
std::optional<PodNote> kubelet_refusal(const Cluster& cluster, PodId id);

}  // namespace stowage::workloads
