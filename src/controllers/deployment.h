#pragma once

#include "controllers/workload_context.h"

namespace stowage::controllers {

Requeue sync_deployment(WorkloadContext& context, WorkloadId id);

}  // namespace stowage::controllers
