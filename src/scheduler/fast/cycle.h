#pragma once

#include <optional>
#include <vector>

#include "scheduler/fast/static_node_groups.h"
#include "scheduler/nominated_pods_filter.h"

namespace stowage::scheduler {

// What the fast path has worked out about one pod, before it picks a node or says why there is none.
struct Cycle {
  Cycle(const Cluster& cluster, const SchedulerProfile& its_profile, Pod its_pod)
      : pod(std::move(its_pod)), profile(its_profile), filters(cluster, profile, pod) {}

  Pod pod;
  const SchedulerProfile& profile;
  FilterWithNominatedPods filters;
  // The rest is not set for a pod that has only one node to look at.
  std::optional<Scorer> scorer;
  TallyList tallies;  // of the filters and the scorer
  const StaticNodeGroups* groups = nullptr;
  // The slots whose status does not follow from their group and their free resources, so that they are
  // filtered one by one: the pod is nominated there, say, or a volume limit is near.
  std::vector<uint32_t> exceptions;
  // The slots to which a pod that the filters count is nominated. They differ only in check_topology.
  BitSet with_counted_nominations;

  FilterStatus check_topology(NodeId node) {
    return with_counted_nominations.contains(node.index) ? filters.check_topology(node)
                                                         : filters.plugins().check_topology(node.index);
  }
};

}  // namespace stowage::scheduler
