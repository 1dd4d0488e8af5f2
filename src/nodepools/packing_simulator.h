#pragma once

#include <span>
#include <vector>

#include "nodepools/fit_index.h"
#include "nodepools/scaling_context.h"

namespace stowage::nodepools {

// Pods that the scheduler cannot tell apart. Never empty.
using EquivalentPods = std::vector<PodId>;

// Groups equivalent pods, as BuildPodGroups does. The groups are sorted by priority and then by size, highest first.
std::vector<EquivalentPods> group_equivalent_pods(const Cluster& cluster, std::span<const PodId> pods);

// For a loop over sets of pods, which calls `before` with the place of each. It loads what the next ones read.
class SetPrefetcher {
 public:
  enum class Reads : uint8_t { kFirstPod, kEveryPod };

  SetPrefetcher(const Cluster& cluster, std::vector<std::span<const PodId>> sets, Reads reads);
  void before(size_t set) const;

 private:
  const Cluster& cluster_;
  std::vector<std::span<const PodId>> sets_;
  std::vector<PodId> first_pods_;
  Reads reads_;
};

// Places pods as Cluster Autoscaler's HintingSimulator does: by the filters alone, on the first node that fits, going
// round from the last one used. It changes the cluster, so use it inside a WhatIf. Nodes that leave the cluster are
// passed over.
class PackingSimulator {
 public:
  explicit PackingSimulator(const ScalingContext& context, Destinations destinations = {})
      : context_(context), destinations_(std::move(destinations)), added_(context.cluster, FitIndex::Order::kAsAdded) {}

  // The added nodes come after the destinations.
  void add(NodeId node) { added_.add(node); }
  // Takes a node out of the destinations.
  void close(NodeId node) { destinations_.slots.erase(node.index); }
  std::span<const NodeId> added_nodes() const { return added_.added(); }

  // False only if no added node has room for such requests.
  bool added_may_have_room(const Resources& requests) { return added_.may_have_room(requests); }

  // Places equivalent pods from the front until one fits nowhere, and returns how many. They must be on no node.
  size_t place(std::span<const PodId> pods);
  size_t place(std::span<const PodId> pods, scheduler::FilterPlugins& check);

  // A measure of the work done so far, in which passing one node is one.
  int64_t steps() const { return steps_; }

 private:
  // A position is a destination's slot, or beyond them all an added node.
  size_t first_added() const { return destinations_.slots.limit(); }
  size_t end() const { return first_added() + added_.size(); }
  int64_t nodes_between(size_t from, size_t to) const;
  // Returns `to` if no node fits.
  size_t first_fit(const FitIndex::Query& query, size_t from, size_t to);

  const ScalingContext& context_;
  Destinations destinations_;
  const int64_t destination_count_ = destinations_.slots.count(0, first_added());
  FitIndex added_;
  size_t next_ = 0;
  int64_t steps_ = 0;
};

}  // namespace stowage::nodepools
