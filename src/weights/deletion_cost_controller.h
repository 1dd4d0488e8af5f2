#pragma once

#include "nodepools/cluster_state_registry.h"
#include "nodepools/scaling_context.h"
#include "state/cluster_writer.h"
#include "weights/weighted_pod_set_index.h"

namespace stowage::weights {

// Keeps the deletion costs of weighted pods up to date, since a scale-in can come at any time.
class DeletionCostController : private ActionCallback {
 public:
  DeletionCostController(const nodepools::ScalingContext& context, ClusterWriter& writer,
                         nodepools::ClusterStateRegistry& groups, WeightedPodSetIndex& watch)
      : context_(context), writer_(writer), groups_(groups), watch_(watch) {}
  ~DeletionCostController() override { writer_.forget(*this); }

  Instant next_due() const { return watch_.costs_are_stale && unanswered_ == 0 ? not_before_ : kNever; }
  void reconcile();

 private:
  void on_result(const Action& action, ActionResult outcome) override;

  const nodepools::ScalingContext& context_;
  ClusterWriter& writer_;
  nodepools::ClusterStateRegistry& groups_;
  WeightedPodSetIndex& watch_;
  int unanswered_ = 0;
  Instant not_before_ = kInfinitePast;
};

}  // namespace stowage::weights
