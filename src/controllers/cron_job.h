#pragma once

#include "controllers/workload_context.h"

namespace stowage::controllers {

Requeue sync_cron_job(WorkloadContext& context, WorkloadId id);

// The Job for one time of the schedule, which is added unless it exists.
WorkloadId ensure_job_for(Cluster& cluster, WorkloadId cron_job, Instant scheduled);

}  // namespace stowage::controllers
