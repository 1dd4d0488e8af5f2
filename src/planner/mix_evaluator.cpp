#include "planner/mix_evaluator.h"

#include <numeric>

namespace stowage::planner {

MixEvaluator::Mix mix_of(const PoolMix& pool_mix) {
  MixEvaluator::Mix mix;
  for (const PoolSize& pool_size : pool_mix) mix.push_back(pool_size.offer);
  return mix;
}

std::vector<int> open_limits(const PoolMix& pool_mix, bool may_grow) {
  // A multiple of every number of zones, so that the limit is the same in each.
  constexpr int kNoLimit = 840 * 200;
  std::vector<int> limits;
  for (const PoolSize& pool_size : pool_mix)
    limits.push_back(may_grow ? std::max(kNoLimit, pool_size.nodes) : pool_size.nodes);
  return limits;
}

int FeasibleMix::passing_nodes() const {
  int nodes = 0;
  for (size_t i = 0; i < end.size(); ++i) nodes += std::max(peaks[i] - end[i].nodes, 0);
  return nodes;
}

bool FeasibleMix::beats(const FeasibleMix& other) const {
  if (std::abs(cost - other.cost) > kRounding * cost) return cost < other.cost;
  const auto rank = [](const FeasibleMix& one) {
    return std::tuple(one.has_grown(), one.passing_nodes(), one.end.size());
  };
  return rank(*this) < rank(other);
}

const MixEvaluator::Result& MixEvaluator::examine(const PoolMix& pool_mix, double give_up_at) {
  if (!setup_.offerings.is_within_totals(pool_mix))
    return too_large_ = {.wanted_pools = std::vector<bool>(pool_mix.size())};
  const auto [entry, is_new] = results_.try_emplace(pool_mix);
  Result& result = entry->second;
  if (!is_new) return result;

  MixSimulation trial(setup_, pool_mix, open_limits(pool_mix, may_grow_), give_up_at);
  const size_t zones = setup_.offerings.environment().zones.size();
  std::vector<int> nodes = trial.nodes_by_zone();
  nodes.resize(pool_mix.size() * zones);
  result.holds = trial.placed_all() && constraints_.missing_zones(pool_mix, nodes) == 0 && trial.outlasts_losses();
  result.cost = trial.cost();
  work_ += trial.work();
  FeasibleMix answer{pool_mix, pool_mix, result.cost, trial.peaks()};
  for (size_t i = 0; i < pool_mix.size(); ++i) {
    const auto first = nodes.begin() + static_cast<ptrdiff_t>(i * zones);
    answer.end[i].nodes = std::accumulate(first, first + static_cast<ptrdiff_t>(zones), 0);
  }
  // A stand-in for a spot pool is not for everyday use.
  result.holds = result.holds && result.cost <= setup_.offerings.cost(answer.end) * (1 + kRounding);
  if (!result.holds || answer.has_grown()) ++failures_[mix_of(pool_mix)];
  if (result.holds) {
    keep(std::move(answer));
  } else {
    result.wanted_pools = trial.wanted_pools();
  }
  return result;
}

void MixEvaluator::keep(FeasibleMix answer) {
  if (!best_ || answer.beats(*best_)) best_ = answer;
  const auto [entry, is_new] = answers_.try_emplace(mix_of(answer.start), answer);
  if (!is_new && answer.beats(entry->second)) entry->second = std::move(answer);
}

const FeasibleMix* MixEvaluator::best_of(const PoolMix& pool_mix) const {
  const auto found = answers_.find(mix_of(pool_mix));
  return found != answers_.end() ? &found->second : nullptr;
}

int MixEvaluator::failures_of(const PoolMix& pool_mix) const {
  const auto found = failures_.find(mix_of(pool_mix));
  return found != failures_.end() ? found->second : 0;
}

}  // namespace stowage::planner
