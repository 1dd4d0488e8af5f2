#pragma once

#include "planner/demand.h"

// The notes and warnings about what a plan assumes or leaves out.
namespace stowage::planner {

inline constexpr size_t kNamesInANote = 5;

void note_assumptions(const Demand& demand, int moved_volumes, const PodGroups& pod_groups,
                      const ClusterEnvironment& environment, const Options& options, Diagnostics& diagnostics);
// Returns the number of placed pods that cannot start, since their ReadWriteOnce disk is on another node.
int warn_of_multi_attach(const Cluster& cluster, Diagnostics& diagnostics);
void warn_of_left_out(const std::vector<LeftOut>& left_out, Diagnostics& diagnostics);

}  // namespace stowage::planner
