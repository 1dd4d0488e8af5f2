#include "scheduler/judge.h"

namespace stowage {

Rejection Judge::judge(NodeId node, const NodeLoad& load, std::vector<std::string>* reasons) {
  const auto run_filters = [&](const NodeLoad& with) {
    const Rejection why = filters_.check(node, with);
    if (reasons != nullptr) *reasons = filters_.reasons(node, with, why);
    return why;
  };
  if (!cluster_.has_nominated_pods()) return run_filters(load);

  promised_.clear();
  for (const PodId id : cluster_.pods_nominated_to(cluster_[node].meta.name)) {
    const Pod& other = cluster_[id];
    if (other.serial != pod_.serial && other.cls->priority >= pod_.cls->priority) promised_.push_back(id);
  }
  if (promised_.empty()) return run_filters(load);

  with_promised_ = load;
  for (const PodId id : promised_) {
    with_promised_.add(id, cluster_[id].cls->demand);
    filters_.count(cluster_[id], node, +1);
  }
  const Rejection why = run_filters(with_promised_);
  for (const PodId id : promised_) filters_.count(cluster_[id], node, -1);
  // It must also fit without them: they may never come, and its affinity might rest on one.
  return why != Rejection::kNone ? why : run_filters(load);
}

std::vector<std::string> Judge::reasons(NodeId node, const NodeLoad& load) {
  std::vector<std::string> found;
  judge(node, load, &found);
  return found;
}

}  // namespace stowage
