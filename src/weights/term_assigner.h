#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "state/controller.h"
#include "weights/placement_simulator.h"
#include "weights/term_targets.h"
#include "weights/weighted_pod_set.h"

namespace stowage::weights {

struct TermChoice {
  PodId pod;
  const NodeRestriction* restriction = nullptr;
  int term = 0;
  int due_term = 0;  // differs from `term` when the pod overflows
  bool waits = false;
};

// Chooses a node restriction for each of a pod set's waiting pods, in their order, and places them in `simulator`.
// `drained_term` is one that scale-down has just taken pods from: it counted on the room there.
std::vector<TermChoice> choose_restrictions(const nodepools::ScalingContext& context, PlacementSimulator& simulator,
                                            const WeightedPodSet& pod_set, const TermTargets& targets,
                                            std::span<const PodId> pods, std::optional<int> drained_term = {});

// Gives each weighted pod that waits for a node its node restriction, and a new one whenever the pools or their free
// resources change. The scheduler and scale-up then see only the nodes that it admits.
class TermAssigner final : public Controller {
 public:
  // It chooses for all the waiting pods at once, so it lets the scheduler finish a pass before it chooses again.
  TermAssigner(WeightsContext& context, WeightedPodSetIndex& pod_sets, std::function<bool()> scheduler_is_mid_pass)
      : context_(context), pod_sets_(pod_sets), scheduler_is_mid_pass_(std::move(scheduler_is_mid_pass)) {}

  Requeue requeue() const override;
  void reconcile() override;

 private:
  struct Batch {
    WeightedPodSetIndex::Entry* entry;
    std::vector<PodId> pods;
    std::vector<TermChoice> choices;
  };

  std::vector<PodId> pods_of_round(bool is_full);
  std::vector<Batch> batches(std::vector<PodId> pods);
  void apply(const Batch& batch);
  void record_overflow(const WeightedPodSet& pod_set, const TermChoice& choice);

  WeightsContext& context_;
  WeightedPodSetIndex& pod_sets_;
  std::function<bool()> scheduler_is_mid_pass_;
  Requeue timers_;
  Instant next_full_round_ = kInfinitePast;  // until then a round leaves out the pod sets that only await nodes
};

}  // namespace stowage::weights
