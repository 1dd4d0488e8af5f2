#pragma once

#include <span>
#include <vector>

#include "planner/pool_constraints.h"

namespace stowage::planner {

// A pool that could be bought, but for its size.
struct PoolOffering {
  const MachineType* machine = nullptr;
  bool spot = false;
  size_t role = 0;
  double price = 0;  // of one node for an hour
  // What the DaemonSets and system requests leave of a node, in the order of PodGroups::resources.
  std::vector<int64_t> room;
};

// Some nodes of one offer, spread evenly over its zones.
struct PoolSize {
  size_t offer = 0;
  int nodes = 0;
  // NOLINTNEXTLINE(modernize-use-nullptr): the 0 is the compiler's
  friend auto operator<=>(const PoolSize&, const PoolSize&) = default;
};
// A cluster: a lot for each pool, in the order of their offers.
using PoolMix = std::vector<PoolSize>;

// What there is to choose from.
class Offerings {
 public:
  // Throws InputError if the limits leave no machine with a price.
  Offerings(const ClusterEnvironment& environment, std::vector<PoolConstraints> roles, const Options& options);

  const ClusterEnvironment& environment() const { return environment_; }
  const PoolConstraints& role_of(size_t offer) const { return roles_[offers[offer].role]; }
  size_t machines() const { return machines_; }

  double cost(const PoolMix& pool_mix) const;
  // False if two of its pools would need the same name.
  bool can_name(const PoolMix& pool_mix) const;
  // Those of the autoscaler's flags, such as --max-nodes-total.
  bool is_within_totals(const PoolMix& pool_mix) const;
  // For each lot, the place of the zone that gets its first node. Each goes on where the one before stopped.
  std::vector<size_t> first_zones(const PoolMix& pool_mix) const;
  int nodes_in_zone(const PoolSize& pool_size, size_t first_zone, size_t zone) const;

  // The offer as a pool without limits, in its role's zones from the `first_zone` on.
  NodePool pool_of(size_t offer, size_t first_zone = 0) const;
  // The pools of a pool mix, which start at its sizes and may grow to `most`. Under --survive spot, the on-demand
  // stand-ins for its spot pools follow them.
  std::vector<NodePool> pools_of(const PoolMix& pool_mix, std::span<const int> most) const;

  std::vector<PoolOffering> offers;

 private:
  void set_machine(NodePool& pool, const MachineType& machine, bool spot) const;

  const ClusterEnvironment& environment_;
  std::vector<PoolConstraints> roles_;
  const Options& options_;
  size_t machines_ = 0;
};

}  // namespace stowage::planner
