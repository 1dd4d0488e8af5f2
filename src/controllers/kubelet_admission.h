#pragma once

#include <optional>

#include "state/cluster.h"

namespace stowage::controllers {

// Why the kubelet of its node would refuse a pod that no scheduler has checked.
std::optional<StatusReason> kubelet_refusal(const Cluster& cluster, PodId id);

}  // namespace stowage::controllers
