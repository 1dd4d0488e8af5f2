#pragma once

#include <absl/container/flat_hash_map.h>

#include "live/steer/steering_context.h"
#include "weights/move_plan.h"

namespace stowage::live {

// Returns steered pods to where their ratio or order wants them. It has the stock autoscaler add the nodes first, for
// placeholder pods, and when those have their nodes it deletes them and evicts the real pods a few at a time.
class SteeringRebalancer final : public Controller, private ActionCallback {
 public:
  SteeringRebalancer(const SteeringContext& context, std::string placeholder_image)
      : context_(context), cluster_(context.scaling.cluster), image_(std::move(placeholder_image)) {}

  Requeue requeue() const override { return {.periodic = unanswered_ == 0 ? next_look_ : kNever}; }
  void reconcile() override;

 private:
  struct Demand {
    PodId like;
    int term = 0;
    int pods = 0;
  };

  void tend_placeholders(weights::WeightedPodSetIndex::Entry& entry, const std::vector<PodId>& placeholders);
  void review(weights::WeightedPodSetIndex::Entry& entry);
  std::optional<Demand> demand_of(const weights::WeightedPodSet& pod_set, const weights::TermCounts& term_counts,
                                  const weights::MovePlan& plan) const;
  std::optional<Demand> probe_of_unknown_term(const weights::WeightedPodSet& pod_set,
                                              const weights::TermCounts& term_counts) const;
  void raise_capacity(const weights::WeightedPodSet& pod_set, const Demand& demand);
  void remove(PodId placeholder);
  void write(kubeclient::Call call, std::function<void()> on_failure = {});
  void on_result(const Action& action, ActionResult outcome) override;

  SteeringContext context_;
  Cluster& cluster_;
  std::string image_;
  Instant next_look_ = kInfinitePast;
  int unanswered_ = 0;
  absl::flat_hash_map<PodId, Event> evictions_;
  absl::flat_hash_map<WorkloadId, int> freed_terms_;  // whose placeholders have just made way
};

}  // namespace stowage::live
