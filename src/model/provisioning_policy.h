#pragma once

#include <vector>

#include "model/catalogue.h"
#include "model/node_pool.h"
#include "model/selector.h"

// The objects from which pools are provisioned: Karpenter's NodePools and GKE's ComputeClasses.
namespace stowage {

inline const Symbol kKarpenterPoolKind{"NodePool.karpenter.sh"};
inline const Symbol kNodeClassKind{"EC2NodeClass.karpenter.k8s.aws"};
inline const Symbol kComputeClassKind{"ComputeClass.cloud.google.com"};

inline const Symbol kComputeClassLabel{"cloud.google.com/compute-class"};
inline const Symbol kMachineFamilyLabel{"cloud.google.com/machine-family"};
inline const Symbol kAcceleratorLabel{"cloud.google.com/gke-accelerator"};

// Prefixes of the labels that describe a machine.
inline constexpr std::string_view kKarpenterPrefix = "karpenter.k8s.aws/";
inline constexpr std::string_view kAutoModePrefix = "eks.amazonaws.com/";

// Annotations of a pool that was provisioned: the name of its ProvisioningPolicy or kAutoProvisioning, and of the rule.
inline const Symbol kProvisionedBy{"stowage.dev/provisioned-by"};
inline const Symbol kProvisioningRule{"stowage.dev/provisioning-rule"};
// It cannot clash with a policy's name, which has no capitals.
inline const Symbol kAutoProvisioning{"NodeAutoProvisioning"};
// On a pool that an eksctl ClusterConfig describes: the cluster's name.
inline const Symbol kReadFromEksctl{"stowage.dev/eksctl-cluster"};

// One kind of node that may be made: a priority of a ComputeClass, or a Karpenter NodePool at one capacity type.
struct NodeTemplateRule {
  Symbol name;
  PoolSpec base;                                 // all but the machine; no zones stands for the cluster's
  std::vector<Requirement> requirements;         // on the labels that a node gets from its machine and its zone
  std::vector<Requirement> custom_requirements;  // on labels of the user's own, which get one of the values allowed
  int min_cpus = 0;
  int min_memory_gib = 0;
  int gpus = 0;               // exactly so many; zero for any
  std::vector<Symbol> pools;  // if there are any, it stands for these pools and makes none

  // True if this rule could have made the node. `machine` is null when the catalogue lacks its type.
  bool describes(const Node& node, const MachineType* machine) const;
};

// A Karpenter NodePool, its EC2NodeClass, or a GKE ComputeClass. It is kept whole in `meta.source`.
struct ProvisioningPolicy {
  ObjectMeta meta;
  Symbol kind;
  std::vector<NodeTemplateRule> rules;  // in the order in which they are tried
  int weight = 0;                       // the heaviest policy is tried first
  ResourceList limits;                  // on the capacity of all its nodes together, and on `nodes`
  Symbol node_class;
  Symbol label_prefix;     // Karpenter: of the labels that describe the machine
  bool is_manual = false;  // a ComputeClass without nodePoolAutoCreation
  PoolSpec node_settings;  // an EC2NodeClass: its disk, pod cap and zones

  CloudKind cloud() const { return kind == kComputeClassKind ? CloudKind::kGke : CloudKind::kEks; }
};

inline Symbol provisioner_of(const NodePool& pool) { return pool.meta.annotations.get(kProvisionedBy); }
// True when a ProvisioningPolicy decides when the pool grows, and not the expander.
inline bool is_grown_by_rules(const NodePool& pool) {
  return !provisioner_of(pool).empty() && provisioner_of(pool) != kAutoProvisioning;
}
// A Scenario may name a pool by its own name, or by that of the policy or the rule that made it.
inline bool matches_name(const NodePool& pool, Symbol name) {
  return pool.meta.name == name || provisioner_of(pool) == name || pool.meta.annotations.get(kProvisioningRule) == name;
}

// Karpenter's labels for an EC2 type, each key after `prefix`: instance-category, instance-cpu, ...
Labels karpenter_machine_labels(const MachineType& machine, std::string_view prefix);
// True if some EC2 type has this key among those labels.
bool is_karpenter_machine_label(Symbol key, std::string_view prefix);
// True for a card that GKE attaches to N1 machines, and false for one that comes with a machine family.
bool is_attached_accelerator(Symbol type);

}  // namespace stowage
