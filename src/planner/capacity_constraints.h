#pragma once

#include <vector>

#include "planner/pod_groups.h"

namespace stowage::planner {

enum class Loss : uint8_t { kNone, kNode, kZone };

// A linear constraint that every feasible mix satisfies, such as total CPU or slots for large pods. It is scaled so
// that the sum of `supply[offering] * nodes` must reach 1.
struct CapacityConstraint {
  std::vector<double> supply;         // by offering: the most that one node contributes
  std::vector<double> likely_supply;  // the same less the usual waste; empty where an exact fit is no risk
  Loss loss = Loss::kNone;            // the constraint must still be met after this loss
  double needs = 1;                   // the sum that is needed before that loss
};

// Rules out mixes without simulating them. It never rules out a feasible one.
class CapacityConstraints {
 public:
  struct Assessment {
    double shortfall = 0;  // zero if the mix meets every constraint
    double risk = 0;       // that the scheduler cannot fill the nodes well enough; only for ranking
  };

  CapacityConstraints(const Offerings& offerings, const PodGroups& pod_groups, const Survival& survive);

  const Offerings& offerings() const { return offerings_; }
  // The first is the weighted mean of the others that gives the LP bound.
  const std::vector<CapacityConstraint>& all() const { return constraints_; }
  // The LP relaxation's lower bound on the hourly cost.
  double least_cost() const { return least_cost_; }

  // Assesses a mix with its nodes spread over the zones as its pools would spread them.
  Assessment assess(const PoolMix& mix) const;
  // Returns false if no spread of the mix's nodes over the zones can meet the constraints.
  bool may_be_feasible(const PoolMix& mix) const;
  // Counts the zones that lack a node that some pods need there. `nodes` is by pool, then by zone.
  int missing_zones(const PoolMix& mix, const std::vector<int>& nodes) const;

 private:
  struct ZoneNeed {
    std::vector<ZoneSet> zones;
    int count = 0;
    // NOLINTNEXTLINE(modernize-use-nullptr): the 0 is the compiler's
    friend auto operator<=>(const ZoneNeed&, const ZoneNeed&) = default;
  };

  void add_for(const std::vector<const PodEquivalenceGroup*>& groups, Loss loss);
  void add_resources_of(const std::vector<const PodEquivalenceGroup*>& groups, Loss loss);
  void add_large_pods_of(const std::vector<const PodEquivalenceGroup*>& groups, size_t resource, Loss loss);
  void add_zone_needs(const PodGroups& pod_groups);
  // Scales the constraint by the demand, and keeps it unless another is as strict.
  void add(CapacityConstraint constraint, double demand);
  void add_lp_bound();

  const Offerings& offerings_;
  std::vector<CapacityConstraint> constraints_;
  std::vector<ZoneNeed> zone_needs_;
  double least_cost_ = 0;
};

// The rounding error that a sum of shares may have.
inline constexpr double kRounding = 1e-9;

}  // namespace stowage::planner
