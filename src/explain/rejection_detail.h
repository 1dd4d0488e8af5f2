#pragma once

#include <string>

#include "scheduler/nominated_pods_filter.h"

namespace stowage::explain {

// The particulars that kube-scheduler's reason leaves out: which taint, how much CPU is free, which pod is in the way.
std::string rejection_detail(scheduler::FilterWithNominatedPods& judge, NodeId node);

// An amount for people: "250m", "3.2Gi". Bytes are rounded down.
std::string readable_amount(Symbol resource, int64_t amount);

}  // namespace stowage::explain
