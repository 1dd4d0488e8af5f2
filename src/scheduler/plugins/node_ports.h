#pragma once

#include "scheduler/framework/filter_plugin.h"

namespace stowage::scheduler {

// Rejects a node on which one of the pod's host ports is taken.
class NodePorts {
 public:
  static constexpr Plugin kPlugin = Plugin::kNodePorts;
  explicit NodePorts(const PreFilterInput& input) : ports_(input.pod.cls->requests.host_ports) {}

  bool is_active() const { return !ports_.empty(); }
  FilterStatus filter(const Node& /*node*/, const NodeInfo& node_info) const {
    return reject_if(clashing_port(node_info) != nullptr, FilterStatus::kHostPort);
  }

  // The first of the pod's host ports that is taken on the node, or null.
  const HostPort* clashing_port(const NodeInfo& node_info) const {
    for (const HostPort& wanted : ports_) {
      for (const HostPort& taken : node_info.host_ports) {
        if (wanted.clashes_with(taken)) return &wanted;
      }
    }
    return nullptr;
  }

 private:
  const std::vector<HostPort>& ports_;
};

}  // namespace stowage::scheduler
