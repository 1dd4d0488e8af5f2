#pragma once

#include "planner/plan.h"

// What a user must know to trust a plan.
namespace stowage::planner {

void note_assumptions(const Demand& demand, int moved_volumes, const PodGroups& pod_groups,
                      const ClusterEnvironment& environment, const Options& options, Diagnostics& diagnostics);
void warn_of_left_out(const std::vector<LeftOut>& left_out, Diagnostics& diagnostics);
void note_replaced_pools(const Plan& plan, Diagnostics& diagnostics);
void note_results(const Plan& plan, const Options& options, Diagnostics& diagnostics);

// "shop/web"
std::string name_of(const WorkloadName& workload);

}  // namespace stowage::planner
