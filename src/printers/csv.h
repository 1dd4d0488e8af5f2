#pragma once

#include "printers/pod_filter.h"
#include "yamljson/list_writer.h"

namespace stowage::printers {

// namespace,pod,node,phase
void write_csv(const Cluster& cluster, const PodFilter& filter, const yamljson::TextSink& sink);

}  // namespace stowage::printers
