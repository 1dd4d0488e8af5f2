#pragma once

#include "workloads/context.h"

namespace stowage::workloads {

Wakeup sync_cron_job(Context& context, WorkloadId id);

// The Job for one time of the schedule, which is added unless it exists.
WorkloadId ensure_job_for(Cluster& cluster, WorkloadId cron_job, Instant scheduled);

}  // namespace stowage::workloads
