#pragma once

#include <optional>
#include <string>
#include <vector>

#include "state/cluster.h"

namespace stowage::scheduler {

// Whether a node can reach the pod's bound volumes, and find or make one for each claim that waits for a consumer.
class VolumeBinding {
 public:
  struct Choice {
    Id<PersistentVolumeClaim> claim;
    Id<PersistentVolume> volume;  // none: provision one
  };

  VolumeBinding(const Cluster& cluster, const Pod& pod);

  const std::string& refusal() const { return refusal_; }
  bool has_waiting_claims() const { return !waiting_.empty(); }
  bool fits(const Node& node) const;
  std::vector<std::string> reasons(const Node& node) const;

  // The first bound volume whose affinity excludes the node, or null.
  const PersistentVolume* unreachable_volume(const Node& node) const;
  // A choice for every waiting claim, or nothing when one of them has none on this node.
  std::optional<std::vector<Choice>> choose(const Node& node) const;
  // The claim that could be provisioned on this node if a CSIStorageCapacity had room for it, or null.
  const PersistentVolumeClaim* claim_without_room(const Node& node) const;

 private:
  struct WaitingClaim {
    Id<PersistentVolumeClaim> id;
    const StorageClass* storage_class;
    std::vector<Id<PersistentVolume>> volumes;  // those that could serve it, smallest first
    // The topologies that have room for it. Unset: its driver reports no capacity.
    std::optional<std::vector<const LabelSelector*>> places_with_room;

    bool has_room_on(const Node& node) const;
  };
  struct Attempt {
    std::vector<Choice> choices;
    const WaitingClaim* failed = nullptr;
    bool lacks_room = false;
  };

  Attempt attempt(const Node& node) const;
  void add_claim(const Pod& pod, const Volume& volume);
  std::vector<Id<PersistentVolume>> volumes_for(const PersistentVolumeClaim& claim) const;

  const Cluster& cluster_;
  std::vector<const PersistentVolume*> bound_;
  std::vector<WaitingClaim> waiting_;
  bool has_unbound_immediate_ = false;
  std::string refusal_;
};

}  // namespace stowage::scheduler
