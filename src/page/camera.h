#pragma once

#include <absl/container/flat_hash_map.h>

#include <tuple>
#include <vector>

#include "cluster/cluster.h"
#include "page/recording.h"

namespace stowage::page {

// Makes a recording of a cluster. A frame costs as much as has changed since the last.
class Camera final : public ClusterObserver {
 public:
  explicit Camera(Cluster& cluster);

  void on_pod(const PodChange& change) override;
  void on_node(const NodeChange& change) override;

  // Adds a frame, if it would show anything new.
  void shoot();
  // As merge_frames, and only straight after `shoot`. The first frame is then dated `start`, if that is later.
  void merge(const std::vector<bool>& is_kept, Instant start);

  const Recording& recording() const { return recording_; }

 private:
  struct PodSlot {
    PodShot last;  // gone: the pod that is there now has not been shot yet
    bool has_changed = false;
  };

  void mark(PodId id);
  void shoot_pod(const Pod& pod, PodShot& last);
  uint32_t cast_of(const Pod& pod);
  uint32_t note_of(const Pod& pod);

  const Cluster& cluster_;
  Recording recording_;
  std::vector<PodSlot> slots_;
  std::vector<uint32_t> changed_slots_;
  std::vector<NodeId> changed_nodes_;
  absl::flat_hash_map<std::tuple<const PodClass*, Symbol, Symbol>, uint32_t> cast_numbers_;
  absl::flat_hash_map<const PodNote*, uint32_t> note_numbers_;
};

}  // namespace stowage::page
