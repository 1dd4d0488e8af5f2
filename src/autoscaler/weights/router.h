#pragma once

#include "autoscaler/weights/family_watch.h"
#include "autoscaler/weights/routing.h"
#include "cluster/controller.h"

namespace stowage {

// Gives each weighted pod that waits for a node its route, and a new one whenever the pools or their room change.
// The scheduler and scale-up then see only the nodes on that route.
class Router final : public Controller {
 public:
  Router(const ScalingContext& context, NodeGroups& groups, FamilyWatch& watch)
      : context_(context), groups_(groups), watch_(watch) {}

  Wakeup wakeup() const override;
  void reconcile() override;

 private:
  struct Batch {
    FamilyWatch::Entry* entry;
    std::vector<PodId> pods;
    std::vector<RouteChoice> choices;
  };

  std::vector<Batch> batches();
  void apply(const Batch& batch);
  void tell_overflow(const Family& family, const RouteChoice& choice);

  const ScalingContext& context_;
  NodeGroups& groups_;
  FamilyWatch& watch_;
  Wakeup timers_;
};

}  // namespace stowage
