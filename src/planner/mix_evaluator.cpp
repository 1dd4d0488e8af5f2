#include "planner/mix_evaluator.h"

#include <algorithm>
#include <numeric>

namespace stowage::planner {

MixEvaluator::OfferingSet offerings_of(const PoolMix& mix) {
  MixEvaluator::OfferingSet offerings;
  for (const SizedPool& pool : mix) offerings.push_back(pool.offering);
  return offerings;
}

std::vector<int> open_limits(const PoolMix& mix, bool may_grow) {
  // A multiple of every number of zones, so that the limit is the same in each.
  constexpr int kNoLimit = 840 * 200;
  std::vector<int> limits;
  for (const SizedPool& pool : mix) limits.push_back(may_grow ? std::max(kNoLimit, pool.nodes) : pool.nodes);
  return limits;
}

int FeasibleMix::transient_nodes() const {
  int nodes = 0;
  for (size_t i = 0; i < end.size(); ++i) nodes += std::max(peaks[i] - end[i].nodes, 0);
  return nodes;
}

bool FeasibleMix::beats(const FeasibleMix& other) const {
  if (std::abs(cost - other.cost) > kRounding * cost) return cost < other.cost;
  const auto rank = [](const FeasibleMix& one) {
    return std::tuple(one.has_grown(), one.transient_nodes(), one.end.size());
  };
  return rank(*this) < rank(other);
}

const MixEvaluator::Result& MixEvaluator::evaluate(const PoolMix& mix, double give_up_at) {
  if (!setup_.offerings.is_within_totals(mix)) return too_large_ = {.wanted_pools = std::vector<bool>(mix.size())};
  const auto [entry, is_new] = results_.try_emplace(mix);
  Result& result = entry->second;
  if (!is_new) return result;

  MixSimulation simulation(setup_, mix, open_limits(mix, may_grow_), give_up_at);
  const size_t zones = setup_.offerings.environment().zones.size();
  std::vector<int> nodes = simulation.nodes_by_zone();
  nodes.resize(mix.size() * zones);
  result.is_feasible =
      simulation.placed_all() && constraints_.missing_zones(mix, nodes) == 0 && simulation.survives_losses();
  result.cost = simulation.cost();
  work_ += simulation.work();
  FeasibleMix solution{mix, mix, result.cost, simulation.peaks()};
  for (size_t i = 0; i < mix.size(); ++i) {
    const auto first = nodes.begin() + static_cast<ptrdiff_t>(i * zones);
    solution.end[i].nodes = std::accumulate(first, first + static_cast<ptrdiff_t>(zones), 0);
  }
  // A stand-in for a spot pool is not for everyday use.
  result.is_feasible = result.is_feasible && result.cost <= setup_.offerings.cost(solution.end) * (1 + kRounding);
  if (!result.is_feasible || solution.has_grown()) ++failures_[offerings_of(mix)];
  if (result.is_feasible) {
    keep(std::move(solution));
  } else {
    result.wanted_pools = simulation.wanted_pools();
  }
  return result;
}

void MixEvaluator::keep(FeasibleMix solution) {
  if (!best_ || solution.beats(*best_)) best_ = solution;
  const auto [entry, is_new] = solutions_.try_emplace(offerings_of(solution.start), solution);
  if (!is_new && solution.beats(entry->second)) entry->second = std::move(solution);
}

const FeasibleMix* MixEvaluator::best_of(const PoolMix& mix) const {
  const auto found = solutions_.find(offerings_of(mix));
  return found != solutions_.end() ? &found->second : nullptr;
}

int MixEvaluator::failures_of(const PoolMix& mix) const {
  const auto found = failures_.find(offerings_of(mix));
  return found != failures_.end() ? found->second : 0;
}

SeedSensitivity seed_sensitivity_of(const MixSimulation::Setup& setup, const FeasibleMix& solution,
                                    std::span<const int> limits) {
  // Chance matters most to a small cluster, where it is also cheapest to try.
  constexpr int kPodsForAllSeeds = 8000;
  SeedSensitivity found{.seeds = std::clamp(kPodsForAllSeeds / setup.pods, 2, 8), .highest_cost = solution.cost};
  MixSimulation::Setup other = setup;
  for (int i = 0; i < found.seeds; ++i) {
    ++other.seed_offset;
    MixSimulation simulation(other, solution.start, limits);
    if (!simulation.placed_all() || !simulation.survives_losses()) {
      ++found.failing;
    } else if (simulation.cost() > solution.cost * (1 + kRounding)) {
      ++found.dearer;
      found.highest_cost = std::max(found.highest_cost, simulation.cost());
    }
  }
  return found;
}

}  // namespace stowage::planner
