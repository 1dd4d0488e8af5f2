#pragma once

#include <set>
#include "model/machine_limits.h"
#include "nodepools/provisioning_rules.h"

// How a rule bends to a pod.
namespace stowage::clusterautoscaler {

// The specs, without a machine, that a rule could give a pool for this pod: its labels, taints, cards and capacity
// type. The preferred ones come first.
std::vector<PoolSpec> variants_for(const nodepools::ActiveRule& rule, const PodClass& pod);
inline bool is_zone_key(Symbol key) { return key.view().ends_with("/zone"); }
// Returns the zones that the pod or its volumes name.
std::set<Symbol> zones_wanted_by(const Cluster& cluster, const Pod& pod);
// The rule's zones, and if it does not state them, those that the pod or its volumes name.
std::vector<Symbol> zones_for(const Cluster& cluster, const nodepools::ActiveRule& rule, const Pod& pod);
// The machines that auto-provisioning may choose for it. A pod that selects Arm, a family or a type has asked for it.
MachineLimits machine_limits_for(const nodepools::ProvisioningOptions& options, CloudKind cloud, const PodSpec& pod);
// Whether this is an auto-provisioned pool of a kind that the pod has not asked for, and so does not grow for it.
bool is_provisioned_for_others(const nodepools::ProvisioningOptions& options, const NodePool& pool,
                               const PodClass& pod);
inline constexpr std::string_view kProvisionedForOthers = "provisioned for pods that ask for such machines";
// Whether Kubernetes or a cloud gives nodes this label, so that no pool can be made to have it.
bool is_reserved_label(Symbol key);

}  // namespace stowage::clusterautoscaler
