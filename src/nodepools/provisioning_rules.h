#pragma once

#include <vector>

#include "nodepools/options.h"
#include "state/cluster.h"

// Which kinds of node may be made, by the cluster's pool sources and by node auto-provisioning.
namespace stowage::nodepools {

// A rule with all that it leaves to the cluster filled in.
struct ActiveRule : NodeTemplateRule {
  enum class Zones : uint8_t { kStated, kOfCluster, kAssumed };

  const ProvisioningPolicy* source = nullptr;  // null: node auto-provisioning
  CloudKind cloud = CloudKind::kGke;
  Zones zones_are = Zones::kStated;

  Symbol provisioner() const { return source != nullptr ? source->meta.name : kAutoProvisioning; }
  bool is_karpenters() const { return source != nullptr && source->kind == kKarpenterPoolKind; }
  // "Karpenter NodePool default", "ComputeClass batch" or "node auto-provisioning".
  std::string title() const;
  // A ComputeClass is only for the pods that select it.
  bool concerns(const PodSpec& pod) const;
};

inline bool may_provision(const Cluster& cluster, const AutoscalerOptions& options) {
  return options.provisioning.enabled || !cluster.all<ProvisioningPolicy>().empty();
}

// In the order in which they are tried. They point into the cluster, and last while its sources stay as they are.
std::vector<ActiveRule> active_rules(const Cluster& cluster, const ProvisioningOptions& options);

// Null for none.
const ProvisioningPolicy* find_provisioning_policy(const Cluster& cluster, Symbol kind, Symbol name);
// The place of a node's kind among the priorities of the ComputeClass that it carries. Zero without one.
size_t compute_class_rank(const Cluster& cluster, const Node& node);
// Whether a Scenario may use this name for the pools that a source, a rule or auto-provisioning makes.
bool names_provisioner(const Cluster& cluster, Symbol name);

}  // namespace stowage::nodepools
