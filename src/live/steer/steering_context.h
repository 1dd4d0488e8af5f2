#pragma once

#include <absl/container/flat_hash_map.h>

#include "live/api_writer.h"
#include "weights/group_health.h"
#include "weights/weighted_pod_set.h"

namespace stowage::live {

// The terms whose nodes did not come. The stock autoscaler does not say so; a pod that stays unschedulable does.
class TermBackoff {
 public:
  explicit TermBackoff(const nodepools::ScalingContext& context) : context_(context) {}

  void record_failure(const WeightPolicy& policy, int term);
  void end(const WeightPolicy& policy, int term) { known_.erase({&policy, term}); }
  // Call it while a probe is out, so that the failure is not forgiven.
  void extend_failure(const WeightPolicy& policy, int term);

  // No new pod waits for a node of such a term.
  bool recently_failed(const WeightPolicy& policy, int term) const;
  Instant next_probe(const WeightPolicy& policy, int term) const;

 private:
  struct Shortage {
    Duration backoff{0};
    Instant next_probe = kInfinitePast;
    Instant failed_until = kInfinitePast;
  };

  Shortage of(const WeightPolicy& policy, int term) const;

  const nodepools::ScalingContext& context_;
  absl::flat_hash_map<std::pair<const WeightPolicy*, int>, Shortage> known_;
};

// The state that the parts of steering share.
struct SteeringContext {
  const weights::WeightsContext& scaling;
  weights::WeightedPodSetIndex& pod_sets;
  TermBackoff& backoff;
  kubeclient::Api& api;
  ClusterWriter& writer;
  ApiWriter* api_writer;  // null in a dry run
};

}  // namespace stowage::live
