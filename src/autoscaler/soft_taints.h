#pragma once

#include <absl/container/flat_hash_map.h>

#include "autoscaler/unneeded_nodes.h"
#include "cluster/port.h"

namespace stowage {

// Keeps the PreferNoSchedule taint on the unneeded nodes and off all others, a few changes in each scan.
class SoftTaints : private IntentSender {
 public:
  SoftTaints(const ScalingContext& context, Port& port) : context_(context), port_(port) {}
  ~SoftTaints() override { port_.forget(*this); }

  void update(const UnneededNodes& unneeded);
  // When a change that failed or went unanswered is to be tried again.
  Instant next_retry() const;

 private:
  void on_outcome(const Intent& intent, Outcome outcome) override;

  const ScalingContext& context_;
  Port& port_;
  absl::flat_hash_map<NodeId, Instant> left_alone_until_;
};

}  // namespace stowage
