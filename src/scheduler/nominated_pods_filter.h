#pragma once

#include <string>
#include <vector>

#include "scheduler/filter_plugins.h"

namespace stowage::scheduler {

// The filters as a scheduling cycle applies them: room that is promised to a nominated pod of the same or a higher
// priority counts as taken.
class FilterWithNominatedPods {
 public:
  // `pod` must outlive it.
  FilterWithNominatedPods(const Cluster& cluster, const SchedulerProfile& profile, const Pod& pod)
      : cluster_(cluster), pod_(pod), filters_(cluster, profile, pod) {}

  FilterStatus check(NodeId node, const NodeInfo& node_info) { return judge(node, node_info, nullptr); }
  FilterStatus check(NodeId node) { return check(node, cluster_.node_info(node)); }
  std::vector<std::string> reasons(NodeId node, const NodeInfo& node_info);

  const Cluster& cluster() const { return cluster_; }
  const Pod& pod() const { return pod_; }
  FilterPlugins& filters() { return filters_; }
  const FilterPlugins& filters() const { return filters_; }

 private:
  FilterStatus judge(NodeId node, const NodeInfo& node_info, std::vector<std::string>* reasons);

  const Cluster& cluster_;
  const Pod& pod_;
  FilterPlugins filters_;

  // Scratch space.
  std::vector<PodId> promised_;
  NodeInfo with_promised_;
};

}  // namespace stowage::scheduler
