#pragma once

#include "workloads/context.h"

namespace stowage::workloads {

// For a ReplicaSet or a ReplicationController.
Wakeup sync_replica_set(Context& context, WorkloadId id);

}  // namespace stowage::workloads
