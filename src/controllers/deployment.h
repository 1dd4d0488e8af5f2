#pragma once

#include "controllers/context.h"

namespace stowage::controllers {

Requeue sync_deployment(Context& context, WorkloadId id);

}  // namespace stowage::controllers
