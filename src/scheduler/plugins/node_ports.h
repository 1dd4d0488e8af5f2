#pragma once

#include "state/node_info.h"

namespace stowage::scheduler {

// The first of the pod's host ports that is taken on the node, or null.
inline const HostPort* clashing_port(const PodRequests& pod, const NodeInfo& node_info) {
  for (const HostPort& wanted : pod.host_ports) {
    for (const HostPort& taken : node_info.host_ports) {
      if (wanted.clashes_with(taken)) return &wanted;
    }
  }
  return nullptr;
}

}  // namespace stowage::scheduler
