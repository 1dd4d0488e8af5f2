#include "scheduler/nominated_pods_filter.h"

namespace stowage::scheduler {

FilterStatus FilterWithNominatedPods::judge(NodeId node, const NodeInfo& node_info, std::vector<std::string>* reasons) {
  const auto run_filters = [&](const NodeInfo& with) {
    const FilterStatus why = filters_.check(node, with);
    if (reasons != nullptr) *reasons = filters_.reasons(node, with, why);
    return why;
  };
  if (!cluster_.has_nominated_pods()) return run_filters(node_info);

  promised_.clear();
  for (const PodId id : cluster_.pods_nominated_to(cluster_[node].meta.name)) {
    const Pod& other = cluster_[id];
    if (other.serial != pod_.serial && other.cls->priority >= pod_.cls->priority) promised_.push_back(id);
  }
  if (promised_.empty()) return run_filters(node_info);

  with_promised_ = node_info;
  for (const PodId id : promised_) {
    with_promised_.add(id, cluster_[id].cls->requests);
    filters_.count(cluster_[id], node, +1);
  }
  const FilterStatus why = run_filters(with_promised_);
  for (const PodId id : promised_) filters_.count(cluster_[id], node, -1);
  // It must also fit without them: they may never come, and its affinity might rest on one.
  return why != FilterStatus::kNone ? why : run_filters(node_info);
}

std::vector<std::string> FilterWithNominatedPods::reasons(NodeId node, const NodeInfo& node_info) {
  std::vector<std::string> found;
  judge(node, node_info, &found);
  return found;
}

}  // namespace stowage::scheduler
