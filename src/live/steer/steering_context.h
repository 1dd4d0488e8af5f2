#pragma once

#include <absl/container/flat_hash_map.h>

#include "autoscaler/context.h"
#include "autoscaler/node_groups.h"
#include "autoscaler/weights/family_watch.h"
#include "live/api_port.h"

namespace stowage::live {

// The terms whose nodes did not come. The stock autoscaler does not say so; a pod that stays unschedulable does.
class Shortages {
 public:
  explicit Shortages(const ScalingContext& context) : context_(context) {}

  void note(const WeightPolicy& policy, int lane);
  void end(const WeightPolicy& policy, int lane) { known_.erase({&policy, lane}); }
  // While a probe is out, so that the doubt does not lapse.
  void prolong_doubt(const WeightPolicy& policy, int lane);

  // No new pod waits for a node of such a lane.
  bool is_in_doubt(const WeightPolicy& policy, int lane) const;
  Instant next_probe(const WeightPolicy& policy, int lane) const;

 private:
  struct Shortage {
    Duration backoff{0};
    Instant next_probe = kLongAgo;
    Instant doubted_until = kLongAgo;
  };

  Shortage of(const WeightPolicy& policy, int lane) const;

  const ScalingContext& context_;
  absl::flat_hash_map<std::pair<const WeightPolicy*, int>, Shortage> known_;
};

// What the parts of steering share.
struct SteeringContext {
  const ScalingContext& scaling;
  NodeGroups& groups;
  FamilyWatch& families;
  Shortages& shortages;
  kube::Api& api;
  Port& port;
  ApiPort* writer;  // null in a dry run
};

}  // namespace stowage::live
