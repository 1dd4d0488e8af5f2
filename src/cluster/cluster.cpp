#include "cluster/cluster.h"

#include <algorithm>

namespace stowage {

Cluster::Cluster() : node_index_(nodes()), pod_index_(pods(), all<Namespace>()) {}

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
      nodes_stamp_(cluster.nodes_stamp_),
      placement_stamp_(cluster.placement_stamp_),
      last_pod_serial_(cluster.last_pod_serial_) {}

WhatIf::~WhatIf() {
  if (!kept_) {
    cluster_.journal_.undo_to(mark_);
    cluster_.nodes_stamp_ = nodes_stamp_;
    cluster_.placement_stamp_ = placement_stamp_;
    cluster_.last_pod_serial_ = last_pod_serial_;
  }
  cluster_.journal_.close();
}

void WhatIf::keep() {
  assert(cluster_.journal_.depth() > 1);
  kept_ = true;
}

}  // namespace stowage
