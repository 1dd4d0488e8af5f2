#pragma once

#include <vector>

#include "state/cluster_writer.h"
#include "state/controller.h"
#include "weights/group_health.h"
#include "weights/min_size_nodes.h"
#include "weights/weighted_pod_set.h"

namespace stowage::weights {

// Keeps the deletion costs of weighted pods up to date, since a scale-in can come at any time.
class DeletionCostController final : public Controller, private ActionCallback {
 public:
  DeletionCostController(const WeightsContext& context, ClusterWriter& writer, WeightedPodSetIndex& pod_sets)
      : context_(context), writer_(writer), pod_sets_(pod_sets) {}
  ~DeletionCostController() override { writer_.forget(*this); }

  Requeue requeue() const override {
    return {.work = pod_sets_.costs_are_stale && unanswered_ == 0 ? not_before_ : kNever};
  }
  void reconcile() override;

 private:
  void on_result(const Action& action, ActionResult outcome) override;

  const WeightsContext& context_;
  ClusterWriter& writer_;
  WeightedPodSetIndex& pod_sets_;
  int unanswered_ = 0;
  Instant not_before_ = kInfinitePast;
};

// Returns the pod-deletion-costs that make a ReplicaSet's scale-in keep the ratio or order, for each placed pod.
// Under a ratio a pod's cost is minus its place, which it keeps for as long as it can, so that few pods are patched.
// Under an order it ranks the pod's tier, and then its node, so that whole nodes are freed.
// A cost that someone else set stays as it is.
std::vector<action::SetDeletionCost> deletion_costs(const Cluster& cluster, const WeightedPodSet& pod_set,
                                                    const TermCounts& term_counts, MinSizeNodes& min_size_nodes);

}  // namespace stowage::weights
