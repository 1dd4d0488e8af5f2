#pragma once

#include <deque>

#include "state/cluster.h"

namespace stowage::htmlreport {

// The Events that say why something happened, each time that they are recorded. Routine ones are left out.
class EventRecorder final : public ClusterObserver {
 public:
  // Beyond `most`, the oldest go.
  EventRecorder(Cluster& cluster, size_t most) : ClusterObserver(cluster), cluster_(cluster), most_(most) {}

  void on_event(const Event& event) override;

  // What the autoscaler says of a waiting pod is about the kind "Pods" and the name of its family. Whether Events are
  // made for each of them or only for the first depends on the output's format.
  const std::deque<Event>& all() const { return events_; }
  // When the latest of those that have gone was recorded.
  std::optional<Instant> lost_until() const { return lost_until_; }
  // Rises with each that is added.
  uint64_t added() const { return added_; }

 private:
  const Cluster& cluster_;
  size_t most_;
  std::deque<Event> events_;
  std::optional<Instant> lost_until_;
  uint64_t added_ = 0;
  // Those about families, at the latest instant.
  Instant told_at_ = kNever;
  absl::flat_hash_set<std::string> told_;
};

}  // namespace stowage::htmlreport
