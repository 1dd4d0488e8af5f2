#include "scheduler/reason_counts.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace stowage::scheduler {

void ReasonCounts::add(std::string_view reason, int nodes) {
  if (nodes == 0) return;
  auto entry = nodes_by_reason_.find(reason);
  if (entry == nodes_by_reason_.end()) entry = nodes_by_reason_.emplace(reason, 0).first;
  entry->second += nodes;
}

void ReasonCounts::add(FilterWithNominatedPods& judge, NodeId node, const NodeInfo& node_info, FilterStatus rejection) {
  if (const std::string_view fixed = message_of(rejection); !fixed.empty()) return add(fixed);
  for (const std::string& reason : judge.reasons(node, node_info)) add(reason);
}

std::string ReasonCounts::sentence(size_t all_nodes) const {
  std::vector<std::string> parts;
  parts.reserve(nodes_by_reason_.size());
  for (const auto& [reason, nodes] : nodes_by_reason_) parts.push_back(fmt::format("{} {}", nodes, reason));
  // As text, so "10" stands before "9".
  std::sort(parts.begin(), parts.end());
  return fmt::format("0/{} nodes are available: {}.", all_nodes, fmt::join(parts, ", "));
}

}  // namespace stowage::scheduler
