#pragma once

#include <absl/container/flat_hash_map.h>

#include "base/random.h"
#include "nodepools/scale_up_executor.h"
#include "weights/move_plan.h"
#include "weights/weighted_pod_set_index.h"

namespace stowage::weights {

// Returns running pods to where their ratio or order wants them: it brings up the nodes first, and then evicts a few
// pods at a time. The router sends their replacements, and scale-down removes the nodes that they leave.
class Rebalancer : private ActionCallback {
 public:
  Rebalancer(const nodepools::ScalingContext& context, ClusterWriter& writer, nodepools::ClusterStateRegistry& groups,
             nodepools::ScaleUpExecutor& scale_up_executor, WeightedPodSetIndex& watch, uint64_t seed)
      : context_(context),
        writer_(writer),
        groups_(groups),
        scale_up_executor_(scale_up_executor),
        watch_(watch),
        random_(seed, "returns") {}
  ~Rebalancer() override { writer_.forget(*this); }

  Requeue requeue() const;
  void reconcile();

 private:
  struct Work {
    WeightedPodSetIndex::Entry* entry;
    TermCounts term_counts;
    MovePlan plan;
  };
  struct Order {
    nodepools::NodeGroupState* group;
    int nodes = 0;
  };

  std::vector<Order> plan(std::vector<Work>& works);
  std::vector<Order> nodes_for(std::span<const Work> works);
  void evict(const Work& work);
  void expect_returns(nodepools::NodeGroupState& state, Instant from);
  nodepools::NodeGroupState& editable(const nodepools::NodeGroupState& state) {
    return *groups_.find(state.pool, state.zone);
  }
  void on_result(const Action& action, ActionResult outcome) override;

  const nodepools::ScalingContext& context_;
  ClusterWriter& writer_;
  nodepools::ClusterStateRegistry& groups_;
  nodepools::ScaleUpExecutor& scale_up_executor_;
  WeightedPodSetIndex& watch_;
  Random random_;
  Requeue timers_;
  absl::flat_hash_map<PodId, Event> unanswered_;  // evictions, with the event that tells of each
};

}  // namespace stowage::weights
