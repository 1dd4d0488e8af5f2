#pragma once

#include <absl/container/flat_hash_set.h>

#include "live/steer/steering_context.h"

namespace stowage::live {

// Pins each gated pod to a term and lifts its gate, and has a pinned pod that stays unschedulable replaced.
class SchedulingGateController final : public Controller, private ClusterObserver, private ActionCallback {
 public:
  explicit SchedulingGateController(const SteeringContext& context);

  Requeue requeue() const override;
  void reconcile() override;

 private:
  void on_pod(const PodChange& change) override;
  void on_result(const Action& action, ActionResult outcome) override;
  void lift_gate(PodId id, std::optional<int> term);
  void replace(PodId id, const std::string& why);

  SteeringContext context_;
  Cluster& cluster_;
  absl::flat_hash_set<PodId> gated_;
  absl::flat_hash_set<PodId> pinned_;              // and not yet on a node
  absl::flat_hash_map<PodId, Instant> pinned_at_;  // its time at the gate is no wait for a node
  absl::flat_hash_map<PodId, std::optional<int>> being_pinned_;
  absl::flat_hash_set<PodId> being_replaced_;
  Instant next_look_ = kInfinitePast;
};

}  // namespace stowage::live
