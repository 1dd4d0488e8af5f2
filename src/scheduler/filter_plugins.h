#pragma once

#include <string>
#include <vector>

#include "scheduler/filter_status.h"
#include "scheduler/plugins/inter_pod_affinity.h"
#include "scheduler/plugins/node_affinity.h"
#include "scheduler/plugins/node_resources.h"
#include "scheduler/plugins/topology_spread.h"
#include "scheduler/plugins/volume_binding.h"
#include "scheduler/plugins/volume_limits.h"
#include "scheduler/plugins/volume_restrictions.h"
#include "scheduler/plugins/volume_zone.h"
#include "state/cluster.h"

namespace stowage::scheduler {

// kube-scheduler's filters for one pod, prepared once and then asked node by node.
// It serves every pod that is `equivalent`. A node's own room is read live; the topology counts are taken when it is
// built, so tell it of each pod that comes or goes (`count`), and build a new one after a node has changed.
// Preparing takes well under a microsecond, unless the pod has spread constraints or is concerned by inter-pod
// affinity.
class FilterPlugins {
 public:
  // The pod need not be in the cluster. If it is on a node, take it off first.
  FilterPlugins(const Cluster& cluster, const SchedulerProfile& profile, const Pod& pod);

  // The first filter that says no.
  FilterStatus check(NodeId node) const { return check(node, cluster_.node_info(node)); }
  bool fits(NodeId node) const { return check(node) == FilterStatus::kNone; }
  // The same with another load on the node, whose differences `count` has been told.
  FilterStatus check(NodeId node, const NodeInfo& node_info) const;
  // Only the filters that look at nothing but the node itself, and only those that look at more.
  FilterStatus check_static(const Node& node) const;
  FilterStatus check_local(NodeId node, const NodeInfo& node_info) const;
  FilterStatus check_topology(uint32_t node_slot) const;

  // kube-scheduler's words for a rejection of this node: "Insufficient cpu", "Insufficient memory".
  std::vector<std::string> reasons(NodeId node, const NodeInfo& node_info, FilterStatus rejection) const;
  std::vector<std::string> reasons(NodeId node) const { return reasons(node, cluster_.node_info(node), check(node)); }
  // Why no node at all can take it, such as a missing claim. Usually empty.
  const std::string& refusal() const { return refusal_; }

  // A pod came to (+1) or left (-1) a node.
  void count(const Pod& pod, NodeId node, int sign);
  // Whether nodes or other pods coming and going can change its answer for a node that stays as it is.
  // If not, it stays valid through every such change.
  bool depends_on_other_nodes() const;

  bool has_exclusive_claims() const { return volume_restrictions_.has_exclusive_claims(); }
  // False when check_local has nothing to look at but resources.
  bool needs_ports_or_volumes() const;

  const NodeAffinityRule& node_affinity() const { return node_affinity_; }
  const ResourceFilter& resources() const { return resources_; }
  const SpreadFilter& spread() const { return spread_; }
  const InterPodFilter& inter_pod() const { return inter_pod_; }
  const VolumeBinding& volume_binding() const { return volume_binding_; }

 private:
  const Cluster& cluster_;
  const SchedulerProfile& profile_;
  const PodClass& cls_;
  const NodeRestriction* restriction_;
  NodeAffinityRule node_affinity_;
  ResourceFilter resources_;
  VolumeRestrictions volume_restrictions_;
  VolumeLimits volume_limits_;
  VolumeBinding volume_binding_;
  VolumeZone volume_zone_;
  SpreadFilter spread_;
  InterPodFilter inter_pod_;
  std::string refusal_;
};

// Ephemeral volumes: their claims are named after the pod.
bool has_claims_of_its_own(const Pod& pod);
// Whether the scheduler can tell two pods apart by nothing but their names.
bool equivalent(const Pod& a, const Pod& b);

}  // namespace stowage::scheduler
