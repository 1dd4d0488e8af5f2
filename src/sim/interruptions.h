#pragma once

#include <map>
#include <set>
#include <utility>
#include <vector>

#include "base/random.h"
#include "state/cluster.h"

namespace stowage::sim {

// When the cloud takes spot nodes back of its own accord.
// A pool has numbered seats in each zone, and a node takes the lowest that is free. Each seat is struck at random
// times that follow from the seed, its name and the rate alone, so runs that scale differently meet the same strikes.
class Interruptions final : public ClusterObserver {
 public:
  Interruptions(Cluster& cluster, uint64_t seed);

  void on_node(const NodeChange& change) override;
  void on_object(const ObjectChange& change) override;

  Instant next_due() const { return due_.empty() ? kNever : due_.begin()->first; }
  // The nodes that are struck now. Each keeps its seat until it has gone.
  std::vector<NodeId> take_due();
  // No node is struck from now on. False if no pool has a rate.
  bool stop();

 private:
  struct Seat {
    Random random;
    Instant strike;
  };
  struct Zone {
    std::vector<Seat> seats;
    std::set<size_t> free_seats;
  };
  struct Pool {
    double per_day = 0;
    Instant since;
    std::map<Symbol, Zone> zones;
  };
  struct Place {
    Symbol pool;
    Symbol zone;
    size_t seat = 0;
  };

  void set_rate(Symbol pool, double per_day);
  void seat(NodeId id);
  void unseat(NodeId id);

  const Cluster& cluster_;
  uint64_t seed_;
  bool is_stopped_ = false;
  std::map<Symbol, Pool> pools_;  // those with a rate
  std::map<NodeId, Place> places_;
  std::set<std::pair<Instant, NodeId>> due_;
};

}  // namespace stowage::sim
