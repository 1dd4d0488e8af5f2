#pragma once

#include <span>

#include "state/cluster.h"

// The pods of a node, or the sets that wait, lie all over a large cluster's memory, each behind a chain of pointers.
// These start the loads for many pods one link at a time, so that the waits overlap. They change no result.
namespace stowage {

// Their rows, classes, owners and budgets.
void prefetch_pods(const Cluster& cluster, std::span<const PodId> pods);
// What their filters and their moves read beyond that.
void prefetch_constraints(const Cluster& cluster, std::span<const PodId> pods);
// Does both for the next few pods of a loop, which calls it before each. Some may have gone.
void prefetch_ahead(const Cluster& cluster, std::span<const PodId> pods, size_t next);

}  // namespace stowage
