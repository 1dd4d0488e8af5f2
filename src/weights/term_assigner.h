#pragma once

#include "state/controller.h"
#include "weights/term_choice.h"
#include "weights/weighted_pod_set_index.h"

namespace stowage::weights {

// Gives each weighted pod that waits for a node its node restriction, and a new one whenever the pools or their room
// change. The scheduler and scale-up then see only the nodes on that node restriction.
class TermAssigner final : public Controller {
 public:
  TermAssigner(WeightsContext& context, WeightedPodSetIndex& watch) : context_(context), watch_(watch) {}

  Requeue requeue() const override;
  void reconcile() override;

 private:
  struct Batch {
    WeightedPodSetIndex::Entry* entry;
    std::vector<PodId> pods;
    std::vector<TermChoice> choices;
  };

  std::vector<Batch> batches();
  void apply(const Batch& batch);
  void tell_overflow(const WeightedPodSet& pod_set, const TermChoice& choice);

  WeightsContext& context_;
  WeightedPodSetIndex& watch_;
  Requeue timers_;
};

}  // namespace stowage::weights
