#pragma once

#include <span>

#include "model/provisioning_policy.h"

// What other tools' labels say about a machine, which a plan must not make up.
namespace stowage::planner {

// Whether Karpenter or EKS Auto Mode derives this label from a node's machine or kind of capacity.
bool describes_ec2_machine(Symbol key);
// The true values of such labels. A key that does not apply to the machine is left out.
Labels ec2_labels(const MachineType& machine, bool spot, std::span<const Symbol> keys);

// Whether one of a ComputeClass's priorities allows the machine.
bool is_in_compute_class(const ProvisioningPolicy& compute_class, const MachineType& machine, bool spot);

}  // namespace stowage::planner
