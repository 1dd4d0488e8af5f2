#pragma once

#include <optional>
#include <vector>

#include "scheduler/fast/fast_diagnosis.h"
#include "scheduler/fast/resource_columns.h"
#include "scheduler/fast/score_buckets.h"

namespace stowage::scheduler {

// Picks the same node as rank_nodes, and gives the same error as `diagnose`, much sooner. The first of a run of
// equivalent pods costs one vector pass over the nodes; each further one costs a look at a few ScoreBuckets.
class FastPath {
 public:
  FastPath(const Cluster& cluster, const SchedulerProfiles& profiles, uint64_t seed)
      : cluster_(cluster),
        profiles_(profiles),
        seed_(seed),
        free_(cluster),
        ranks_(cluster, seed),
        groups_cache_(cluster),
        buckets_(ranks_),
        diagnosis_(cluster, free_, ranks_, seed) {}

  // No id when nothing fits.
  NodeId pick(const Pod& pod);
  // Continues the run. The pod has been put on the node just picked, and nothing else has changed.
  void placed(const Pod& pod);
  // Says why `pick` has just found no node for the pod, and what preemption would do.
  FitError diagnose(const Pod& pod);

  // Those of the pod for which `pick` has just found no node.
  const FilterPlugins& filters() const { return run_->filters.plugins(); }
  FreeColumns& free_columns() { return free_; }

 private:
  static constexpr uint32_t kNoBucket = UINT32_MAX;

  bool has_groups() const { return run_ && run_->groups != nullptr; }
  bool start_run();
  void fill_buckets();
  void find_exceptions();
  void score_all_nodes();
  int32_t score_node(NodeId node) const;
  NodeId find_node(const Pod& pod);
  NodeId pick_from_buckets();

  const Cluster& cluster_;
  const SchedulerProfiles& profiles_;
  uint64_t seed_;
  ResourceColumns columns_;
  FreeColumns free_;
  TieRanks ranks_;
  StaticNodeGroupsCache groups_cache_;
  ScoreBuckets buckets_;
  FastDiagnosis diagnosis_;

  std::optional<Cycle> run_;               // of the run's first pod
  uint64_t run_generation_ = 0;            // the cluster's placement generation that the buckets reflect
  std::vector<uint32_t> outside_buckets_;  // the slots that each pick filters and scores one by one
  uint32_t picked_bucket_ = kNoBucket;
  bool has_no_node_ = false;  // the diagnosis has counted every node's rejection of the run's pod
  bool last_pick_failed_ = false;

  std::vector<int32_t> scores_;  // by slot, for `buckets_`

  // Scratch space.
  std::vector<ScoredNode> candidates_;
  std::vector<uint32_t> candidate_buckets_;
};

}  // namespace stowage::scheduler
