#pragma once

#include "workloads/context.h"

namespace stowage::workloads {

Wakeup sync_deployment(Context& context, WorkloadId id);

}  // namespace stowage::workloads
