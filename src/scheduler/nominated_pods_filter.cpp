#include "scheduler/nominated_pods_filter.h"

#include <fmt/format.h>

#include <algorithm>

namespace stowage::scheduler {

FilterStatus FilterWithNominatedPods::run(NodeId node, const NodeInfo& node_info, std::vector<std::string>* reasons) {
  const auto run_filters = [&](const NodeInfo& with) {
    const FilterStatus why = plugins_.check(node, with);
    if (reasons != nullptr) *reasons = plugins_.reasons(node, with, why);
    return why;
  };
  if (!cluster_.has_nominated_pods()) return run_filters(node_info);

  nominated_.clear();
  for (const PodId id : cluster_.pods_nominated_to(cluster_[node].meta.name)) {
    const Pod& other = cluster_[id];
    if (other.serial != pod_.serial && other.cls->priority >= pod_.cls->priority) nominated_.push_back(id);
  }
  if (nominated_.empty()) return run_filters(node_info);

  with_nominated_ = node_info;
  for (const PodId id : nominated_) {
    with_nominated_.add(id, cluster_[id].cls->requests);
    plugins_.add_pod(cluster_[id], node);
  }
  const FilterStatus why = run_filters(with_nominated_);
  for (const PodId id : nominated_) plugins_.remove_pod(cluster_[id], node);
  // It must also fit without them: they may never come, and its affinity might rest on one.
  return why != FilterStatus::kNone ? why : run_filters(node_info);
}

std::vector<std::string> FilterWithNominatedPods::reasons(NodeId node, const NodeInfo& node_info) {
  std::vector<std::string> found;
  run(node, node_info, &found);
  return found;
}

void ReasonCounts::add(std::string_view reason, int nodes) {
  if (nodes == 0) return;
  auto entry = nodes_by_reason_.find(reason);
  if (entry == nodes_by_reason_.end()) entry = nodes_by_reason_.emplace(reason, 0).first;
  entry->second += nodes;
}

void ReasonCounts::add(FilterWithNominatedPods& filters, NodeId node, const NodeInfo& node_info, FilterStatus status) {
  if (const std::string_view fixed = message_of(status); !fixed.empty()) return add(fixed);
  for (const std::string& reason : filters.reasons(node, node_info)) add(reason);
}

std::string ReasonCounts::message(size_t all_nodes) const {
  std::vector<std::string> parts;
  parts.reserve(nodes_by_reason_.size());
  for (const auto& [reason, nodes] : nodes_by_reason_) parts.push_back(fmt::format("{} {}", nodes, reason));
  // As text, so "10" stands before "9".
  std::sort(parts.begin(), parts.end());
  return fmt::format("0/{} nodes are available: {}.", all_nodes, fmt::join(parts, ", "));
}

}  // namespace stowage::scheduler
