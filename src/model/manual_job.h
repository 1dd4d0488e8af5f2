#pragma once

#include "model/workload.h"

namespace stowage {

// By `kubectl create job --from=cronjob/NAME`. The CronJob owns such a Job, but does not count it as active.
inline bool is_started_by_hand(const Workload& job) {
  return job.meta.annotations.get(Symbol("cronjob.kubernetes.io/instantiate")) == "manual";
}

}  // namespace stowage
