#include "state/cluster.h"

#include <algorithm>

namespace stowage {

Cluster::Cluster() : node_index_(nodes()), pod_index_(pods(), all<Namespace>()) {}
Cluster::~Cluster() = default;

void Cluster::record(Event event) {
  if (journal_.is_open()) return;
  for (ClusterObserver* observer : observers_) observer->on_event(event);
  events_.record(std::move(event), now_);
}

ClusterObserver::ClusterObserver(Cluster& cluster) : observed_(cluster) { observed_.observers_.push_back(this); }
ClusterObserver::~ClusterObserver() { std::erase(observed_.observers_, this); }

WhatIf::WhatIf(Cluster& cluster)
    : cluster_(cluster),
      mark_(cluster.journal_.open()),
      nodes_generation_(cluster.nodes_generation_),
      placement_generation_(cluster.placement_generation_),
      last_pod_serial_(cluster.last_pod_serial_) {}

WhatIf::~WhatIf() {
  if (!kept_) {
    cluster_.journal_.undo_to(mark_);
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
