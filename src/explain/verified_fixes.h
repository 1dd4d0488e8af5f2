#pragma once

#include <string>
#include <vector>

#include "model/scheduler_profile.h"
#include "state/cluster.h"

namespace stowage::explain {

// The smallest sets of changes that let an unplaced pod fit, each tried as a what-if:
// "tolerate dedicated=batch:NoSchedule, and 2 nodes fit". The cluster is left as it was.
std::vector<std::string> find_fixes(Cluster& cluster, const SchedulerProfile& profile, PodId pod);

}  // namespace stowage::explain
