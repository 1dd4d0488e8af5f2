#include "planner/hardware.h"

#include <algorithm>

#include "model/machine_rules.h"
#include "model/node.h"

namespace stowage::planner {
namespace {

Labels every_ec2_label(const MachineType& machine, bool spot) {
  Labels labels = karpenter_machine_labels(machine, kKarpenterPrefix);
  labels.set_all(karpenter_machine_labels(machine, kAutoModePrefix));
  labels.set(kCapacityTypeLabel, Symbol(spot ? "spot" : "on-demand"));
  return labels;
}

}  // namespace

bool describes_ec2_machine(Symbol key) {
  // Machines with GPUs have every label.
  static const Labels all = every_ec2_label({.cloud = CloudKind::kEks, .name = "g5.xlarge", .gpus = 1}, false);
  return all.has(key);
}

Labels ec2_labels(const MachineType& machine, bool spot, std::span<const Symbol> keys) {
  Labels labels;
  if (keys.empty()) return labels;
  for (const Label& label : every_ec2_label(machine, spot)) {
    if (std::ranges::count(keys, label.key) > 0) labels.set(label.key, label.value);
  }
  return labels;
}

bool is_in_compute_class(const ProvisioningPolicy& compute_class, const MachineType& machine, bool spot) {
  const PoolSpec spec{.spot = spot};
  const Node node{.meta = {.labels = cloud_labels(machine, {}, spec, {})}, .capacity = room_of(machine, spec).capacity};
  return std::ranges::any_of(compute_class.rules, [&](const NodeTemplateRule& rule) {
    // A priority that names pools says nothing of their machines.
    return !rule.pools.empty() || rule.describes(node, &machine);
  });
}

}  // namespace stowage::planner
