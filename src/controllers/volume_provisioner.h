#pragma once

#include <optional>

#include "base/random.h"
#include "state/cluster.h"

namespace stowage::controllers {

bool can_provision(const StorageClass& storage);

// The volume that the class's provisioner would make for a claim: within reach of the claim's selected node, or
// without one, in a zone drawn from those that the class allows.
PersistentVolume provisioned_volume(const Cluster& cluster, const PersistentVolumeClaim& claim,
                                    const StorageClass& storage, Random& random);

}  // namespace stowage::controllers
