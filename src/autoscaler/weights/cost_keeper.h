#pragma once

#include "autoscaler/context.h"
#include "autoscaler/node_groups.h"
#include "autoscaler/weights/family_watch.h"
#include "cluster/port.h"

namespace stowage {

// Keeps the deletion costs of weighted pods up to date, since a scale-in can come at any time.
class CostKeeper : private IntentSender {
 public:
  CostKeeper(const ScalingContext& context, Port& port, NodeGroups& groups, FamilyWatch& watch)
      : context_(context), port_(port), groups_(groups), watch_(watch) {}
  ~CostKeeper() override { port_.forget(*this); }

  Instant next_due() const { return watch_.costs_are_stale && unanswered_ == 0 ? not_before_ : kNever; }
  void reconcile();

 private:
  void on_outcome(const Intent& intent, Outcome outcome) override;

  const ScalingContext& context_;
  Port& port_;
  NodeGroups& groups_;
  FamilyWatch& watch_;
  int unanswered_ = 0;
  Instant not_before_ = kLongAgo;
};

}  // namespace stowage
