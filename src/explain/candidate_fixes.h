#pragma once

#include <functional>
#include <string>
#include <vector>

#include "scheduler/filter_plugins.h"

namespace stowage::explain {

// One change that a user could make, to the pod or to the cluster.
struct CandidateFix {
  std::string text;  // "tolerate dedicated=batch:NoSchedule"
  std::string kind;  // the same for fixes that differ only in a node or an amount
  std::function<void(Cluster&)> apply;
};

// The ways past the first filter that rejects the pod on this node, the usual one first. There may be none.
std::vector<CandidateFix> candidate_fixes_for(const Cluster& cluster, const scheduler::FilterPlugins& filters, PodId id,
                                              NodeId node);

}  // namespace stowage::explain
