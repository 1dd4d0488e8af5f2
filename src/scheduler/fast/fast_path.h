#pragma once

#include <optional>
#include <vector>

#include "scheduler/fast/resource_columns.h"
#include "scheduler/fast/score_buckets.h"
#include "scheduler/nominated_pods_filter.h"

namespace stowage::scheduler {

// Picks the same node as rank_nodes, much sooner. The first of a run of equivalent pods costs one vector pass over the
// nodes; each further one costs a look at a few ScoreBuckets.
class FastPath {
 public:
  FastPath(const Cluster& cluster, const SchedulerProfiles& profiles, uint64_t seed)
      : cluster_(cluster), profiles_(profiles), seed_(seed), groups_cache_(seed) {}

  // No id when nothing fits.
  NodeId pick(const Pod& pod);
  // Continues the run. The pod has been put on the node just picked, and nothing else has changed.
  void placed(const Pod& pod);

 private:
  static constexpr uint32_t kNoBucket = UINT32_MAX;

  struct Run {
    Run(const Cluster& cluster, const SchedulerProfile& its_profile, Pod first)
        : pod(std::move(first)), profile(its_profile), filters(cluster, profile, pod), scorer(cluster, profile, pod) {}

    Pod pod;
    const SchedulerProfile& profile;
    FilterWithNominatedPods filters;
    Scorer scorer;
    std::vector<NodeId> nominated_nodes;  // nominated to other pods, and so filtered one by one
    uint64_t generation = 0;              // the cluster's placement generation that the buckets reflect
    uint32_t picked_bucket = kNoBucket;
  };

  void start_run(const Pod& pod, const SchedulerProfile& profile);
  void score_all_nodes(const StaticNodeGroups& groups);
  int32_t score_node(NodeId node) const;
  NodeId pick_from_buckets();

  const Cluster& cluster_;
  const SchedulerProfiles& profiles_;
  uint64_t seed_;
  ResourceColumns columns_;
  StaticNodeGroupsCache groups_cache_;
  ScoreBuckets buckets_;
  std::optional<Run> run_;

  // Scratch space.
  TallyList tallies_;
  std::vector<int32_t> scores_;
  std::vector<ScoredNode> candidates_;
  std::vector<uint32_t> candidate_buckets_;
};

}  // namespace stowage::scheduler
