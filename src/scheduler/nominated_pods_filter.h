#pragma once

#include <absl/container/inlined_vector.h>

#include <array>
#include <string>
#include <vector>

#include "scheduler/filter_plugins.h"

namespace stowage::scheduler {

// RunFilterPluginsWithNominatedPods: the pods of the same or a higher priority that are nominated to a node count as
// if they were on it.
class FilterWithNominatedPods {
 public:
  // `pod` must outlive it.
  FilterWithNominatedPods(const Cluster& cluster, const SchedulerProfile& profile, const Pod& pod)
      : cluster_(cluster), pod_(pod), plugins_(cluster, profile, pod) {}

  FilterStatus check(NodeId node, const NodeInfo& node_info) { return run(node, node_info, nullptr); }
  FilterStatus check(NodeId node) { return check(node, cluster_.node_info(node)); }
  bool fits(NodeId node) { return check(node) == FilterStatus::kNone; }
  // Runs only the filters of topology.
  FilterStatus check_topology(NodeId node);
  std::vector<std::string> reasons(NodeId node, const NodeInfo& node_info);

  const Cluster& cluster() const { return cluster_; }
  const Pod& pod() const { return pod_; }
  FilterPlugins& plugins() { return plugins_; }
  const FilterPlugins& plugins() const { return plugins_; }

 private:
  // Lists in `nominated_` the pods that count on the node, and returns whether there are any.
  bool find_nominated(NodeId node);
  FilterStatus run(NodeId node, const NodeInfo& node_info, std::vector<std::string>* reasons);

  const Cluster& cluster_;
  const Pod& pod_;
  FilterPlugins plugins_;

  // Scratch space.
  std::vector<PodId> nominated_;
  NodeInfo with_nominated_;
};

// Counts nodes by reason, for FitError's "0/5 nodes are available: 2 Insufficient cpu, 3 node(s) were unschedulable."
class ReasonCounts {
 public:
  void add(std::string_view reason, int nodes = 1);
  // For a status that has a fixed message.
  void add(FilterStatus status, int nodes = 1) { nodes_by_status_[static_cast<size_t>(status)] += nodes; }
  void add(FilterWithNominatedPods& filters, NodeId node, const NodeInfo& node_info, FilterStatus status);
  std::string message(const Cluster& cluster) const;

 private:
  std::array<int, static_cast<size_t>(FilterStatus::kCount)> nodes_by_status_{};
  absl::InlinedVector<std::pair<std::string, int>, 4> nodes_by_reason_;
};

}  // namespace stowage::scheduler
