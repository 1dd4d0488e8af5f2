#pragma once

#include <map>
#include <string>
#include <string_view>

#include "scheduler/nominated_pods_filter.h"

namespace stowage::scheduler {

// Counts nodes by reason, for "0/5 nodes are available: 2 Insufficient cpu, 3 node(s) were unschedulable."
class ReasonCounts {
 public:
  void add(std::string_view reason, int nodes = 1);
  void add(FilterWithNominatedPods& judge, NodeId node, const NodeInfo& node_info, FilterStatus rejection);
  std::string sentence(size_t all_nodes) const;

 private:
  std::map<std::string, int, std::less<>> nodes_by_reason_;
};

}  // namespace stowage::scheduler
