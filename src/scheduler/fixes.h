#pragma once

#include <string>
#include <vector>

#include "cluster/cluster.h"
#include "model/scheduler_profile.h"

namespace stowage {

// The smallest sets of changes that let an unplaced pod fit, each tried as a what-if:
// "tolerate dedicated=batch:NoSchedule, and 2 nodes fit". The cluster is left as it was.
std::vector<std::string> find_fixes(Cluster& cluster, const SchedulerProfile& profile, PodId pod);

}  // namespace stowage
