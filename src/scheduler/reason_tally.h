#pragma once

#include <map>
#include <string>
#include <string_view>

#include "scheduler/judge.h"

namespace stowage {

// Counts nodes by reason, for "0/5 nodes are available: 2 Insufficient cpu, 3 node(s) were unschedulable."
class ReasonTally {
 public:
  void add(std::string_view reason, int nodes = 1);
  void add(Judge& judge, NodeId node, const NodeLoad& load, Rejection rejection);
  std::string sentence(size_t all_nodes) const;

 private:
  std::map<std::string, int, std::less<>> nodes_by_reason_;
};

}  // namespace stowage
