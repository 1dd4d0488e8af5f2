#pragma once

#include <absl/container/flat_hash_map.h>

#include "autoscaler/resizer.h"
#include "autoscaler/weights/family_watch.h"
#include "autoscaler/weights/move_plan.h"
#include "base/random.h"

namespace stowage {

// Returns running pods to where their ratio or order wants them: it brings up the nodes first, and then evicts a few
// pods at a time. The router sends their replacements, and scale-down removes the nodes that they leave.
class Mover : private IntentSender {
 public:
  Mover(const ScalingContext& context, Port& port, NodeGroups& groups, Resizer& resizer, FamilyWatch& watch,
        uint64_t seed)
      : context_(context), port_(port), groups_(groups), resizer_(resizer), watch_(watch), random_(seed, "returns") {}
  ~Mover() override { port_.forget(*this); }

  Wakeup wakeup() const;
  void reconcile();

 private:
  struct Work {
    FamilyWatch::Entry* entry;
    Census census;
    MovePlan plan;
  };
  struct Order {
    GroupState* group;
    int nodes = 0;
  };

  std::vector<Order> plan(std::vector<Work>& works);
  std::vector<Order> nodes_for(std::span<const Work> works);
  void evict(const Work& work);
  void expect_returns(GroupState& state, Instant from);
  GroupState& editable(const GroupState& state) { return *groups_.find(state.pool, state.zone); }
  void on_outcome(const Intent& intent, Outcome outcome) override;

  const ScalingContext& context_;
  Port& port_;
  NodeGroups& groups_;
  Resizer& resizer_;
  FamilyWatch& watch_;
  Random random_;
  Wakeup timers_;
  absl::flat_hash_map<PodId, Event> unanswered_;  // evictions, with the event that tells of each
};

}  // namespace stowage
