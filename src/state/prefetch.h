#pragma once

#include <span>

#include "base/prefetch.h"
#include "state/cluster.h"

// Pods and nodes lie all over a large cluster's memory, each behind a chain of pointers.
// These start the loads for many of them one link at a time, so that the waits overlap. They change no result.
namespace stowage {

// Their rows, classes, owners and budgets.
void prefetch_pods(const Cluster& cluster, std::span<const PodId> pods);
// What their filters and their moves read beyond that.
void prefetch_constraints(const Cluster& cluster, std::span<const PodId> pods);
// Does both for the next few pods of a loop, which calls it before each. Some may have gone.
void prefetch_ahead(const Cluster& cluster, std::span<const PodId> pods, size_t next);
// What taking these pods off their nodes reads. Some may have gone.
void prefetch_moves(const Cluster& cluster, std::span<const PodId> pods);
// Its row and its NodeInfo. It may have gone.
void prefetch_node(const Cluster& cluster, NodeId node);
// For a loop that filters the nodes in the order of their slots, and calls it before each.
void prefetch_nodes_after(const Cluster& cluster, NodeId node);
// For a loop that reads only the pods' rows, and calls it before each.
inline void prefetch_row_after(const Cluster& cluster, std::span<const PodId> pods, size_t next) {
  constexpr size_t kAhead = 12;
  if (next + kAhead < pods.size()) prefetch(cluster.get(pods[next + kAhead]));
}

}  // namespace stowage
