#include "planner/greedy_start.h"

#include <algorithm>
#include <cmath>

namespace stowage::planner {
namespace {

// A group that has no pool yet. Its worth is the least that its pods could cost on machines of their own.
struct UnplacedPods {
  const PodEquivalenceGroup* group = nullptr;
  double worth = 0;
  int choices = 0;
};

struct PoolEstimate {
  int nodes = 0;
  double worth = 0;
};

PoolEstimate estimate_pool(const Offerings& offerings, size_t offering, const std::vector<UnplacedPods>& waiting) {
  const std::vector<int64_t>& available = offerings[offering].available;
  std::vector<double> demand(available.size());
  double nodes = 1;
  double worth = 0;
  for (const UnplacedPods& entry : waiting) {
    const PodEquivalenceGroup& group = *entry.group;
    if (group.zones[offering] == 0) continue;
    worth += entry.worth;
    nodes = std::max(nodes, group.count / static_cast<double>(group.per_node(offerings, offering)));
    for (size_t r = 0; r < available.size(); ++r) demand[r] += static_cast<double>(group.requests[r]) * group.count;
  }
  for (size_t r = 0; r < available.size(); ++r) {
    if (available[r] > 0) nodes = std::max(nodes, demand[r] / static_cast<double>(available[r]));
  }
  return {static_cast<int>(std::ceil(nodes - kRounding)), worth};
}

std::vector<UnplacedPods> waiting_for(const Offerings& offerings, const PodGroups& pod_groups,
                                      std::span<const size_t> allowed) {
  std::vector<UnplacedPods> waiting;
  for (const PodEquivalenceGroup& group : pod_groups.groups) {
    UnplacedPods& entry = waiting.emplace_back(UnplacedPods{&group, HUGE_VAL});
    for (const size_t offering : allowed) {
      if (group.zones[offering] == 0) continue;
      ++entry.choices;
      const auto per_node = static_cast<double>(group.per_node(offerings, offering));
      entry.worth = std::min(entry.worth, offerings[offering].price * group.count / per_node);
    }
  }
  std::ranges::stable_sort(waiting, {}, &UnplacedPods::choices);
  return waiting;
}

}  // namespace

std::optional<PoolMix> greedy_mix(const Offerings& offerings, const PodGroups& pod_groups,
                                  std::span<const size_t> allowed, GreedyGoal goal) {
  std::vector<UnplacedPods> waiting = waiting_for(offerings, pod_groups, allowed);
  PoolMix mix;
  while (!waiting.empty()) {
    std::optional<SizedPool> best;
    std::pair<double, double> best_rank;
    for (const size_t offering : allowed) {
      PoolMix with = mix;
      with.push_back({offering});
      if (waiting[0].group->zones[offering] == 0 || !offerings.can_name(with)) continue;
      const PoolEstimate estimate = estimate_pool(offerings, offering, waiting);
      const double price = offerings[offering].price;
      // A pool that pods name is the only one for all of them.
      const bool must_take_all =
          goal == GreedyGoal::kFewestPools || !offerings.requirements_of(offering).pool_name.empty();
      const std::pair rank(must_take_all ? -estimate.worth : 0,
                           goal == GreedyGoal::kFewestPools ? -price : estimate.nodes * price / estimate.worth);
      if (best && rank >= best_rank) continue;
      best = {offering, estimate.nodes};
      best_rank = rank;
    }
    if (!best) return std::nullopt;
    mix.push_back(*best);
    std::erase_if(waiting, [&](const UnplacedPods& entry) { return entry.group->zones[best->offering] != 0; });
  }
  std::ranges::sort(mix);
  return mix;
}

std::optional<PoolMix> grown_to_meet(const CapacityConstraints& constraints, PoolMix mix) {
  // Where the next node of each pool lands in the wrong zone, a few more may be needed before any helps.
  constexpr int kMaxIdleRounds = 2 * kMaxZones;
  for (int idle = 0; idle < kMaxIdleRounds;) {
    const double shortfall = constraints.assess(mix).shortfall;
    if (shortfall == 0) return mix;
    SizedPool* best = nullptr;
    double best_gain = kRounding;
    for (SizedPool& pool : mix) {
      ++pool.nodes;
      const double gain =
          (shortfall - constraints.assess(mix).shortfall) / constraints.offerings()[pool.offering].price;
      --pool.nodes;
      if (gain <= best_gain) continue;
      best = &pool;
      best_gain = gain;
    }
    for (SizedPool& pool : mix) pool.nodes += best == nullptr || best == &pool ? 1 : 0;
    idle += best == nullptr ? 1 : 0;
  }
  return std::nullopt;
}

}  // namespace stowage::planner
