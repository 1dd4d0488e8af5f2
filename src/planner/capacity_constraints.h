#pragma once

#include <vector>

#include "planner/pod_groups.h"

namespace stowage::planner {

enum class Loss : uint8_t { kNone, kNode, kZone };

// Something that every cluster that holds has enough of: CPU, or places for a large pod. Enough is one.
struct CapacityConstraint {
  std::vector<double> gives;   // by offer: the most that one node can
  std::vector<double> likely;  // the same less its unusable remainder; empty where an exact fit is no risk
  Loss loss = Loss::kNone;     // it must also be there after this
  double needs = 1;            // before that loss
};

// What arithmetic alone can say of a pool mix. It never rules out one that holds.
class CapacityConstraints {
 public:
  struct Verdict {
    double shortfall = 0;  // zero if it has enough of everything
    double risk = 0;       // that the scheduler cannot use it all; only for comparing
  };

  CapacityConstraints(const Offerings& offerings, const PodGroups& pod_groups, const Survival& survive);

  const Offerings& offerings() const { return offerings_; }
  // The first is the strictest mix of the others.
  const std::vector<CapacityConstraint>& all() const { return constraints_; }
  // With fractions of nodes.
  double least_cost() const { return least_cost_; }

  // For its nodes spread over the zones as its pools would spread them.
  Verdict judge(const PoolMix& pool_mix) const;
  // For its nodes in any zones.
  bool could_hold(const PoolMix& pool_mix) const;
  // How many zones lack a node that some pods need there. `nodes` is by lot, then by zone.
  int missing_zones(const PoolMix& pool_mix, const std::vector<int>& nodes) const;

 private:
  struct ZoneNeed {
    std::vector<ZoneSet> zones;
    int count = 0;
    // NOLINTNEXTLINE(modernize-use-nullptr): the 0 is the compiler's
    friend auto operator<=>(const ZoneNeed&, const ZoneNeed&) = default;
  };

  void add_for(const std::vector<const PodEquivalenceGroup*>& kinds, Loss loss);
  void add_resources_of(const std::vector<const PodEquivalenceGroup*>& kinds, Loss loss);
  void add_large_pods_of(const std::vector<const PodEquivalenceGroup*>& kinds, size_t resource, Loss loss);
  void add_zone_needs(const PodGroups& pod_groups);
  // Takes amounts, and keeps the constraint unless another is as strict.
  void add(CapacityConstraint constraint, double demand);
  void add_best_mix();

  const Offerings& offerings_;
  std::vector<CapacityConstraint> constraints_;
  std::vector<ZoneNeed> zone_needs_;
  double least_cost_ = 0;
};

// What sums of shares may be off by.
inline constexpr double kRounding = 1e-9;

}  // namespace stowage::planner
