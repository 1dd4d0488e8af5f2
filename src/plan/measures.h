#pragma once

#include <vector>

#include "plan/census.h"

namespace stowage::plan {

enum class Loss : uint8_t { kNone, kNode, kZone };

// Something that every cluster that holds has enough of: CPU, or places for a large pod. Enough is one.
struct Measure {
  std::vector<double> gives;   // by offer: the most that one node can
  std::vector<double> likely;  // the same less its unusable remainder; empty where an exact fit is no risk
  Loss loss = Loss::kNone;     // it must also be there after this
  double needs = 1;            // before that loss
};

// What arithmetic alone can say of a design. It never rules out one that holds.
class Measures {
 public:
  struct Verdict {
    double shortfall = 0;  // zero if it has enough of everything
    double risk = 0;       // that the scheduler cannot use it all; only for comparing
  };

  Measures(const Market& market, const Census& census, const Survival& survive);

  const Market& market() const { return market_; }
  // The first is the strictest mix of the others.
  const std::vector<Measure>& all() const { return measures_; }
  // With fractions of nodes.
  double least_cost() const { return least_cost_; }

  // For its nodes spread over the zones as its pools would spread them.
  Verdict judge(const Design& design) const;
  // For its nodes in any zones.
  bool could_hold(const Design& design) const;
  // How many zones lack a node that some pods need there. `nodes` is by lot, then by zone.
  int missing_zones(const Design& design, const std::vector<int>& nodes) const;

 private:
  struct ZoneNeed {
    std::vector<ZoneSet> zones;
    int count = 0;
    // NOLINTNEXTLINE(modernize-use-nullptr): the 0 is the compiler's
    friend auto operator<=>(const ZoneNeed&, const ZoneNeed&) = default;
  };

  void add_for(const std::vector<const Kind*>& kinds, Loss loss);
  void add_resources_of(const std::vector<const Kind*>& kinds, Loss loss);
  void add_large_pods_of(const std::vector<const Kind*>& kinds, size_t resource, Loss loss);
  void add_zone_needs(const Census& census);
  // Takes amounts, and keeps the measure unless another is as strict.
  void add(Measure measure, double demand);
  void add_best_mix();

  const Market& market_;
  std::vector<Measure> measures_;
  std::vector<ZoneNeed> zone_needs_;
  double least_cost_ = 0;
};

// What sums of shares may be off by.
inline constexpr double kRounding = 1e-9;

}  // namespace stowage::plan
