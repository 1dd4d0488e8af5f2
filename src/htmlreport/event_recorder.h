#pragma once

#include <deque>

#include "state/cluster.h"

namespace stowage::htmlreport {

// Records the Events that say why something happened, each time that they occur. Routine ones are left out.
class EventRecorder final : public ClusterObserver {
 public:
  // Beyond `most` Events, the oldest are dropped.
  EventRecorder(Cluster& cluster, size_t most) : ClusterObserver(cluster), cluster_(cluster), most_(most) {}

  void on_event(const Event& event) override;

  // The autoscaler's Events for a waiting pod are filed under the kind "Pods" and the name of its workload, since the
  // output's format decides whether they are made for each pod or only for the first.
  const std::deque<Event>& all() const { return events_; }
  // The time of the latest Event that was dropped.
  std::optional<Instant> lost_until() const { return lost_until_; }
  // Counts every Event ever added.
  uint64_t added() const { return added_; }

 private:
  const Cluster& cluster_;
  size_t most_;
  std::deque<Event> events_;
  std::optional<Instant> lost_until_;
  uint64_t added_ = 0;
  // The Events about workloads that were recorded at the latest instant.
  Instant seen_at_ = kNever;
  absl::flat_hash_set<std::string> seen_;
};

}  // namespace stowage::htmlreport
