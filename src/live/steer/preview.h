#pragma once

#include <absl/container/flat_hash_set.h>

#include "live/steer/steering_context.h"

namespace stowage::live {

// Logs, in a dry run, the term that each weighted pod without the gate would get if its workload were steered.
// So steering can be tried before any template has a gate, at which a dry run would leave pods waiting.
class DryRunPreview final : public Controller {
 public:
  explicit DryRunPreview(const SteeringContext& context) : context_(context), cluster_(context.scaling.cluster) {}

  Requeue requeue() const override { return {.periodic = context_.api_writer == nullptr ? next_look_ : kNever}; }
  void reconcile() override;

 private:
  void show(const Workload& owner, std::vector<PodId> pods);

  SteeringContext context_;
  Cluster& cluster_;
  absl::flat_hash_set<PodId> shown_;
  Instant next_look_ = kInfinitePast;
};

}  // namespace stowage::live
