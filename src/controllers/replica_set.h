#pragma once

#include "controllers/workload_context.h"

namespace stowage::controllers {

// Syncs a ReplicaSet or a ReplicationController.
Requeue sync_replica_set(WorkloadContext& context, WorkloadId id);

}  // namespace stowage::controllers
