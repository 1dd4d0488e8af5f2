#include "planner/greedy_start.h"

#include <algorithm>
#include <cmath>

namespace stowage::planner {
namespace {

// Kinds with what their pods are worth: the least that they could cost, each on machines of its own.
struct UnplacedPods {
  const PodEquivalenceGroup* kind = nullptr;
  double worth = 0;
  int choices = 0;
};

struct Share {
  int nodes = 0;
  double worth = 0;
};

Share share_of(const Offerings& offerings, size_t offer, const std::vector<UnplacedPods>& waiting) {
  const std::vector<int64_t>& room = offerings.offers[offer].room;
  std::vector<double> demand(room.size());
  double nodes = 1;
  double worth = 0;
  for (const UnplacedPods& entry : waiting) {
    const PodEquivalenceGroup& kind = *entry.kind;
    if (kind.zones[offer] == 0) continue;
    worth += entry.worth;
    nodes = std::max(nodes, kind.count / static_cast<double>(kind.per_node(offerings, offer)));
    for (size_t r = 0; r < room.size(); ++r) demand[r] += static_cast<double>(kind.requests[r]) * kind.count;
  }
  for (size_t r = 0; r < room.size(); ++r) {
    if (room[r] > 0) nodes = std::max(nodes, demand[r] / static_cast<double>(room[r]));
  }
  return {static_cast<int>(std::ceil(nodes - kRounding)), worth};
}

std::vector<UnplacedPods> waiting_for(const Offerings& offerings, const PodGroups& pod_groups,
                                      std::span<const size_t> offers) {
  std::vector<UnplacedPods> waiting;
  for (const PodEquivalenceGroup& kind : pod_groups.kinds) {
    UnplacedPods& entry = waiting.emplace_back(UnplacedPods{&kind, HUGE_VAL});
    for (const size_t offer : offers) {
      if (kind.zones[offer] == 0) continue;
      ++entry.choices;
      const auto per_node = static_cast<double>(kind.per_node(offerings, offer));
      entry.worth = std::min(entry.worth, offerings.offers[offer].price * kind.count / per_node);
    }
  }
  std::ranges::stable_sort(waiting, {}, &UnplacedPods::choices);
  return waiting;
}

}  // namespace

std::optional<PoolMix> cover(const Offerings& offerings, const PodGroups& pod_groups, std::span<const size_t> offers,
                             Guess guess) {
  std::vector<UnplacedPods> waiting = waiting_for(offerings, pod_groups, offers);
  PoolMix pool_mix;
  while (!waiting.empty()) {
    std::optional<PoolSize> best;
    std::pair<double, double> best_rank;
    for (const size_t offer : offers) {
      PoolMix with = pool_mix;
      with.push_back({offer});
      if (waiting[0].kind->zones[offer] == 0 || !offerings.can_name(with)) continue;
      const Share share = share_of(offerings, offer, waiting);
      const double price = offerings.offers[offer].price;
      // A pool that pods name is the only one for all of them.
      const bool must_take_all = guess == Guess::kRoomy || !offerings.role_of(offer).pool_name.empty();
      const std::pair rank(must_take_all ? -share.worth : 0,
                           guess == Guess::kRoomy ? -price : share.nodes * price / share.worth);
      if (best && rank >= best_rank) continue;
      best = {offer, share.nodes};
      best_rank = rank;
    }
    if (!best) return std::nullopt;
    pool_mix.push_back(*best);
    std::erase_if(waiting, [&](const UnplacedPods& entry) { return entry.kind->zones[best->offer] != 0; });
  }
  std::ranges::sort(pool_mix);
  return pool_mix;
}

std::optional<PoolMix> filled(const CapacityConstraints& constraints, PoolMix pool_mix) {
  // Where the next node of each pool lands in the wrong zone, a few more may be needed before any helps.
  constexpr int kMaxIdleRounds = 2 * kMaxZones;
  for (int idle = 0; idle < kMaxIdleRounds;) {
    const double shortfall = constraints.judge(pool_mix).shortfall;
    if (shortfall == 0) return pool_mix;
    PoolSize* best = nullptr;
    double best_gain = kRounding;
    for (PoolSize& pool_size : pool_mix) {
      ++pool_size.nodes;
      const double gain =
          (shortfall - constraints.judge(pool_mix).shortfall) / constraints.offerings().offers[pool_size.offer].price;
      --pool_size.nodes;
      if (gain <= best_gain) continue;
      best = &pool_size;
      best_gain = gain;
    }
    for (PoolSize& pool_size : pool_mix) pool_size.nodes += best == nullptr || best == &pool_size ? 1 : 0;
    idle += best == nullptr ? 1 : 0;
  }
  return std::nullopt;
}

}  // namespace stowage::planner
