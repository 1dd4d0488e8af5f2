#pragma once

#include <span>
#include <vector>

#include "nodepools/scaling_context.h"

namespace stowage::nodepools {

// Pods that the scheduler cannot tell apart. Never empty.
using EquivalentPods = std::vector<PodId>;

// Groups equivalent pods, as BuildPodGroups does. The groups are sorted by priority and then by size, highest first.
std::vector<EquivalentPods> group_equivalent_pods(const Cluster& cluster, std::span<const PodId> pods);

// Places pods as Cluster Autoscaler's HintingSimulator does: by the filters alone, on the first node that fits, going
// round from the last one used. It changes the cluster, so use it inside a WhatIf. Nodes that leave the cluster are
// passed over.
class PackingSimulator {
 public:
  explicit PackingSimulator(const ScalingContext& context, std::vector<NodeId> nodes = {})
      : context_(context), nodes_(std::move(nodes)) {}

  void add(NodeId node) { nodes_.push_back(node); }
  std::span<const NodeId> nodes() const { return nodes_; }

  // Places equivalent pods from the front until one fits nowhere, and returns how many. They must be on no node.
  size_t place(std::span<const PodId> pods);
  size_t place(std::span<const PodId> pods, scheduler::FilterPlugins& check);

  // A measure of the work done so far, in which looking at one node is one.
  int64_t steps() const { return steps_; }

 private:
  const ScalingContext& context_;
  std::vector<NodeId> nodes_;
  size_t next_ = 0;
  std::vector<size_t> another_round_;  // kept for its capacity
  int64_t steps_ = 0;
};

}  // namespace stowage::nodepools
