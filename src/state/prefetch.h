#pragma once

#include <span>

#include "base/prefetch.h"
#include "state/cluster.h"

// Pods and nodes lie all over a large cluster's memory, each behind a chain of pointers.
// These start the loads for many of them one link at a time, so that the waits overlap. They change no result.
namespace stowage {

// Loads the pods' rows, classes, owners and budgets.
void prefetch_pods(const Cluster& cluster, std::span<const PodId> pods);
// Loads what the pods' filters and moves read beyond that.
void prefetch_constraints(const Cluster& cluster, std::span<const PodId> pods);
// Loads what the pods' scores read beyond those two.
void prefetch_counted_pods(const Cluster& cluster, std::span<const PodId> pods);
enum class PrefetchFor : uint8_t { kStatus, kFilters };
// Does the first, or the first two, for the next few pods of a loop, which calls it before each. Some may have gone.
void prefetch_ahead(const Cluster& cluster, std::span<const PodId> pods, size_t next, PrefetchFor purpose);
// Loads what taking the pods off their nodes reads. Some pods may have gone.
void prefetch_moves(const Cluster& cluster, std::span<const PodId> pods);
// Loads the node's row and its NodeInfo. The node may have gone.
void prefetch_node(const Cluster& cluster, NodeId node);
// Loads the labels and taints of later nodes. A loop that filters the nodes in slot order calls it before each node.
void prefetch_nodes_after(const Cluster& cluster, NodeId node);
inline constexpr size_t kRowsAhead = 12;
// Loads the row of a later pod. A loop that reads only rows calls it before each pod.
inline void prefetch_row_after(const Cluster& cluster, std::span<const PodId> pods, size_t next) {
  if (next + kRowsAhead < pods.size()) prefetch(cluster.get(pods[next + kRowsAhead]));
}
// Loads the rows that such a loop starts with.
inline void prefetch_first_rows(const Cluster& cluster, std::span<const PodId> pods) {
  for (const PodId id : pods.first(std::min(kRowsAhead, pods.size()))) prefetch(cluster.get(id));
}

}  // namespace stowage
