#pragma once

#include "state/cluster_writer.h"
#include "state/controller.h"
#include "weights/group_health.h"
#include "weights/weighted_pod_set_index.h"

namespace stowage::weights {

// Keeps the deletion costs of weighted pods up to date, since a scale-in can come at any time.
class DeletionCostController final : public Controller, private ActionCallback {
 public:
  DeletionCostController(const WeightsContext& context, ClusterWriter& writer, WeightedPodSetIndex& watch)
      : context_(context), writer_(writer), watch_(watch) {}
  ~DeletionCostController() override { writer_.forget(*this); }

  Requeue requeue() const override {
    return {.work = watch_.costs_are_stale && unanswered_ == 0 ? not_before_ : kNever};
  }
  void reconcile() override;

 private:
  void on_result(const Action& action, ActionResult outcome) override;

  const WeightsContext& context_;
  ClusterWriter& writer_;
  WeightedPodSetIndex& watch_;
  int unanswered_ = 0;
  Instant not_before_ = kInfinitePast;
};

}  // namespace stowage::weights
