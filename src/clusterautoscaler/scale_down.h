#pragma once

#include <absl/container/flat_hash_set.h>

#include "clusterautoscaler/scale_down_limits.h"
#include "clusterautoscaler/soft_taints.h"
#include "clusterautoscaler/unneeded_nodes.h"
#include "nodepools/scale_down_actuator.h"

namespace stowage::clusterautoscaler {

// Decides which unneeded nodes go now, and sees them off.
class ScaleDown {
 public:
  struct Choice {
    NodeId node;
    bool is_empty = false;
    std::string announcement;
  };

  ScaleDown(const nodepools::ScalingContext& context, ClusterWriter& writer, nodepools::ClusterStateRegistry& groups,
            const PodWatch& watch, const nodepools::AutoscalerHooks& hooks);

  // The part of a scan that needs the outlook. It changes nothing in the cluster.
  std::vector<Choice> choose(const nodepools::ProjectedSnapshot& snapshot, bool may_remove);
  // The part that follows, once the outlook has ended.
  void carry_out(std::span<const Choice> choices);
  void note_growth(nodepools::NodeGroupState& state);
  // While the cluster is unhealthy, no node counts as unneeded.
  void stand_down() { unneeded_.clear(); }

  std::vector<NodeId> leaving() const { return actuator_.leaving(); }
  // When a scan is next worth making, if nothing changes.
  Requeue next_scan() const;
  Instant next_drain_step() const { return actuator_.next_due(); }
  void advance_drains();

 private:
  // All the nodes of a zeroOrMaxNodeScaling group, or none.
  std::vector<Choice> choose_whole_group(const nodepools::ProjectedSnapshot& snapshot,
                                         const nodepools::NodeGroupState& state, ScaleDownLimits allowance) const;
  Instant removable_at(const UnneededNodes::Entry& entry) const;
  void pause(nodepools::NodeGroupState* state, Duration duration);
  void update_timers();
  void note_rebound();
  bool drains_are_futile() const;

  const nodepools::ScalingContext& context_;
  nodepools::ClusterStateRegistry& groups_;
  const PodWatch& watch_;
  UnneededNodes unneeded_;
  SoftTaints soft_taints_;
  nodepools::ScaleDownActuator actuator_;
  Instant paused_until_ = kInfinitePast;
  absl::flat_hash_set<NodeId> failed_before_;
  Requeue timers_;

  // The what-if packs pods more tightly than the scheduler does, so a drain can leave a pod waiting and bring the node
  // back. These count such rebounds for as long as the workloads stay as they are.
  uint64_t demand_at_last_drain_ = 0;
  Instant last_drain_ = kNever;
  int rebounds_ = 0;
};

}  // namespace stowage::clusterautoscaler
