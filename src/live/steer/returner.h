#pragma once

#include <absl/container/flat_hash_map.h>

#include "autoscaler/weights/move_plan.h"
#include "live/steer/steering_context.h"

namespace stowage::live {

// Returns steered pods to where their ratio or order wants them. It has the stock autoscaler add the nodes first, for
// placeholder pods, and when those have their nodes it deletes them and evicts the real pods a few at a time.
class Returner final : public Controller, private IntentSender {
 public:
  Returner(const SteeringContext& context, std::string placeholder_image)
      : context_(context), cluster_(context.scaling.cluster), image_(std::move(placeholder_image)) {}

  Wakeup wakeup() const override { return {.periodic = unanswered_ == 0 ? next_look_ : kNever}; }
  void reconcile() override;

 private:
  struct Demand {
    PodId like;
    int lane = 0;
    int pods = 0;
  };

  void tend_placeholders(FamilyWatch::Entry& entry, const std::vector<PodId>& placeholders);
  void review(FamilyWatch::Entry& entry);
  std::optional<Demand> demand_of(const Family& family, const Census& census, const MovePlan& plan) const;
  std::optional<Demand> probe_of_unknown_term(const Family& family, const Census& census) const;
  void raise_capacity(const Family& family, const Demand& demand);
  void remove(PodId placeholder);
  void write(kube::Call call, std::function<void()> on_failure = {});
  void on_outcome(const Intent& intent, Outcome outcome) override;

  SteeringContext context_;
  Cluster& cluster_;
  std::string image_;
  Instant next_look_ = kLongAgo;
  int unanswered_ = 0;
  absl::flat_hash_map<PodId, Event> evictions_;
  absl::flat_hash_map<WorkloadId, int> freed_lanes_;  // whose placeholders have just made way
};

}  // namespace stowage::live
