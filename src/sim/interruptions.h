#pragma once

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "base/random.h"
#include "state/cluster.h"

namespace stowage::sim {

// Chooses when the cloud reclaims spot nodes of its own accord.
// A pool has numbered slots in each zone, and a node takes the lowest that is free. Each slot is reclaimed at random
// times that follow from the seed, its name and the rate alone, so runs that scale differently meet the same reclaims.
class Interruptions final : public ClusterObserver {
 public:
  Interruptions(Cluster& cluster, uint64_t seed);

  void on_node(const NodeChange& change) override;
  void on_object(const ObjectChange& change) override;

  Instant next_due() const { return due_.empty() ? kNever : due_.begin()->first; }
  // The nodes that are to be reclaimed now. Each keeps its slot until it has gone.
  std::vector<NodeId> take_due();
  // No node is reclaimed from now on. False if no pool has a rate.
  bool stop();

 private:
  struct Slot {
    Random random;
    Instant next_reclaim;
  };
  struct ZoneSlots {
    std::vector<Slot> slots;
    std::set<size_t> free_slots;
  };
  struct PoolSlots {
    double per_day = 0;
    Instant since;
    std::map<Symbol, ZoneSlots> zones;
  };
  struct SlotRef {
    Symbol pool;
    Symbol zone;
    size_t index = 0;
  };

  void set_rate(Symbol pool, double per_day);
  void take_slot(NodeId id);
  void free_slot(NodeId id);

  const Cluster& cluster_;
  uint64_t seed_;
  bool is_stopped_ = false;
  std::map<Symbol, PoolSlots> pools_;  // those with a rate
  std::map<NodeId, SlotRef> slot_of_node_;
  std::set<std::pair<Instant, NodeId>> due_;
};

}  // namespace stowage::sim
