#pragma once

#include <functional>

#include "clusterautoscaler/provisioning/plan.h"
#include "clusterautoscaler/scale_up_planner.h"
#include "state/cluster_writer.h"

namespace stowage::clusterautoscaler {

// Makes the pools that a provisioning plan needs, has them grown, and removes them when they are empty.
// What it knows across scans is in the pools' annotations, so a restart loses nothing.
class Provisioner : private ActionCallback {
 public:
  using Grow = std::function<void(nodepools::NodeGroupState&, int nodes)>;

  Provisioner(const nodepools::ScalingContext& context, ClusterWriter& writer, nodepools::ClusterStateRegistry& groups,
              Grow grow)
      : context_(context), writer_(writer), groups_(groups), grow_(std::move(grow)) {}
  ~Provisioner() override { writer_.forget(*this); }

  // Plans for the pods that no existing pool grows for. It adds its own reasons to those in `scale_up`.
  ProvisioningPlan plan(const nodepools::ProjectedSnapshot& snapshot, std::span<const nodepools::EquivalentPods> sets,
                        ScaleUpPlan& scale_up);
  // Call it once the snapshot is destroyed.
  void execute(const ProvisioningPlan& plan);
  // Returns when the next empty pool may go: one that has failed stays through its backoff, which it is the memory of.
  Instant remove_empty_pools();

  // Returns whether a result has come since `remove_empty_pools`.
  bool has_new_result() const { return has_new_result_; }

 private:
  struct PendingScaleUp {
    Symbol pool;
    Symbol zone;
    int nodes = 0;
  };

  void on_result(const Action& action, ActionResult outcome) override;
  void ask_for_pool(const ProvisioningPlan& plan, const ProvisioningPlan::Launch& launch);
  bool grow_if_present(const PendingScaleUp& pending);

  const nodepools::ScalingContext& context_;
  ClusterWriter& writer_;
  nodepools::ClusterStateRegistry& groups_;
  Grow grow_;
  nodepools::OfferingCache cache_;
  std::vector<PendingScaleUp> awaiting_pools_;
  std::map<PoolId, Symbol> being_removed_;
  bool has_new_result_ = false;
};

}  // namespace stowage::clusterautoscaler
