#pragma once

#include "codec/output.h"
#include "report/pod_filter.h"

namespace stowage {

// namespace,pod,node,phase
void write_csv(const Cluster& cluster, const PodFilter& filter, const TextSink& sink);

}  // namespace stowage
