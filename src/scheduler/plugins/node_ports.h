#pragma once

#include "cluster/node_load.h"

namespace stowage {

// The first of the pod's host ports that is taken on the node, or null.
inline const HostPort* clashing_port(const PodDemand& pod, const NodeLoad& load) {
  for (const HostPort& wanted : pod.host_ports) {
    for (const HostPort& taken : load.host_ports) {
      if (wanted.clashes_with(taken)) return &wanted;
    }
  }
  return nullptr;
}

}  // namespace stowage
