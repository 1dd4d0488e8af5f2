#pragma once

#include <span>
#include <vector>

#include "plan/roles.h"

namespace stowage::plan {

// A pool that could be bought, but for its size.
struct Offer {
  const MachineType* machine = nullptr;
  bool spot = false;
  size_t role = 0;
  double price = 0;  // of one node for an hour
  // What the DaemonSets and system requests leave of a node, in the order of Census::resources.
  std::vector<int64_t> room;
};

// Some nodes of one offer, spread evenly over its zones.
struct Lot {
  size_t offer = 0;
  int nodes = 0;
  // NOLINTNEXTLINE(modernize-use-nullptr): the 0 is the compiler's
  friend auto operator<=>(const Lot&, const Lot&) = default;
};
// A cluster: a lot for each pool, in the order of their offers.
using Design = std::vector<Lot>;

// What there is to choose from.
class Market {
 public:
  // Throws InputError if the limits leave no machine with a price.
  Market(const Site& site, std::vector<Role> roles, const Options& options);

  const Site& site() const { return site_; }
  const Role& role_of(size_t offer) const { return roles_[offers[offer].role]; }
  size_t machines() const { return machines_; }

  double cost(const Design& design) const;
  // False if two of its pools would need the same name.
  bool can_name(const Design& design) const;
  // Those of the autoscaler's flags, such as --max-nodes-total.
  bool is_within_totals(const Design& design) const;
  // For each lot, the place of the zone that gets its first node. Each goes on where the one before stopped.
  std::vector<size_t> first_zones(const Design& design) const;
  int nodes_in_zone(const Lot& lot, size_t first_zone, size_t zone) const;

  // The offer as a pool without limits, in its role's zones from the `first_zone` on.
  NodePool pool_of(size_t offer, size_t first_zone = 0) const;
  // The pools of a design, which start at its sizes and may grow to `most`. Under --survive spot, the on-demand
  // stand-ins for its spot pools follow them.
  std::vector<NodePool> pools_of(const Design& design, std::span<const int> most) const;

  std::vector<Offer> offers;

 private:
  void set_machine(NodePool& pool, const MachineType& machine, bool spot) const;

  const Site& site_;
  std::vector<Role> roles_;
  const Options& options_;
  size_t machines_ = 0;
};

}  // namespace stowage::plan
