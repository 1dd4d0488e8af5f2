// The members of WhatIf.
#include "state/cluster.h"
#include "state/prefetch.h"

namespace stowage {

WhatIf::WhatIf(Cluster& cluster)
    : cluster_(cluster),
      mark_(cluster.journal_.open()),
      nodes_generation_(cluster.nodes_generation_),
      placement_generation_(cluster.placement_generation_),
      last_pod_serial_(cluster.last_pod_serial_) {}

WhatIf::~WhatIf() {
  if (!kept_) {
    cluster_.journal_.undo_to(mark_, [&](std::span<const PodId> pods, std::span<const PodId> later) {
      prefetch_moves(cluster_, pods);
      for (const PodId id : later) prefetch(cluster_.get(id));
    });
    cluster_.nodes_generation_ = nodes_generation_;
    cluster_.placement_generation_ = placement_generation_;
    cluster_.last_pod_serial_ = last_pod_serial_;
  }
  cluster_.journal_.close();
}

void WhatIf::keep() {
  STOWAGE_CHECK(cluster_.journal_.depth() > 1);
  kept_ = true;
}

}  // namespace stowage
