#pragma once

#include <string>
#include <vector>

#include "printers/listings.h"
#include "printers/text.h"

// The facts about a node that both the boxes and the tables show.
namespace stowage::printers {

// The pods of one workload on a node.
struct PodSummary {
  std::string name;
  std::string_view state;  // "terminating", "not ready", or empty
  bool belongs_to_node = false;
  int pods = 0;

  // "web ×3", shortened to fit.
  std::string str(int width) const;
};

// By name, and the node's own pods last.
std::vector<PodSummary> pod_summaries_of(const Cluster& cluster, NodeId node, const PodFilter& filter);

// "cordoned", "NotReady", "leaving", or empty for a node that is simply ready.
std::string_view node_state(const Node& node);

// "██████░░░░  62%"
std::string usage_bar(const Screen& screen, int64_t used, int64_t total, int cells);

}  // namespace stowage::printers
