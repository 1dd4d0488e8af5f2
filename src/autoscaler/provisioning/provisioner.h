#pragma once

#include <functional>

#include "autoscaler/provisioning/plan.h"
#include "autoscaler/scale_up.h"
#include "cluster/port.h"

namespace stowage {

// Makes the pools that a provisioning plan needs, has them grown, and removes them when they are empty.
// What it knows across scans is in the pools' annotations, so a restart loses nothing.
class Provisioner : private IntentSender {
 public:
  using Grow = std::function<void(GroupState&, int nodes)>;

  Provisioner(const ScalingContext& context, Port& port, NodeGroups& groups, Grow grow)
      : context_(context), port_(port), groups_(groups), grow_(std::move(grow)) {}
  ~Provisioner() override { port_.forget(*this); }

  // For the pods that no existing pool grows for. It puts its own reasons into the refusals of `scale_up`.
  ProvisioningPlan plan(const Outlook& outlook, std::span<const AlikePods> sets, ScaleUpPlan& scale_up);
  // Once the outlook has ended.
  void carry_out(const ProvisioningPlan& plan);
  // Returns when the next empty pool may go: one that has failed stays through its backoff, which it is the memory of.
  Instant remove_empty_pools();

  // Whether an answer has come since `remove_empty_pools`.
  bool has_news() const { return has_news_; }

 private:
  struct Order {
    Symbol pool;
    Symbol zone;
    int nodes = 0;
  };

  void on_outcome(const Intent& intent, Outcome outcome) override;
  void ask_for_pool(const ProvisioningPlan& plan, const ProvisioningPlan::Launch& launch);
  bool grow_if_present(const Order& order);

  const ScalingContext& context_;
  Port& port_;
  NodeGroups& groups_;
  Grow grow_;
  OfferBook book_;
  std::vector<Order> awaiting_pools_;
  std::map<PoolId, Symbol> being_removed_;
  bool has_news_ = false;
};

}  // namespace stowage
