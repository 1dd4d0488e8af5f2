#pragma once

#include "controllers/context.h"

namespace stowage::controllers {

// For a ReplicaSet or a ReplicationController.
Requeue sync_replica_set(Context& context, WorkloadId id);

}  // namespace stowage::controllers
