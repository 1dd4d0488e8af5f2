#include "plan/cover.h"

#include <algorithm>
#include <cmath>

namespace stowage::plan {
namespace {

// Kinds with what their pods are worth: the least that they could cost, each on machines of its own.
struct Waiting {
  const Kind* kind = nullptr;
  double worth = 0;
  int choices = 0;
};

struct Share {
  int nodes = 0;
  double worth = 0;
};

Share share_of(const Market& market, size_t offer, const std::vector<Waiting>& waiting) {
  const std::vector<int64_t>& room = market.offers[offer].room;
  std::vector<double> demand(room.size());
  double nodes = 1;
  double worth = 0;
  for (const Waiting& entry : waiting) {
    const Kind& kind = *entry.kind;
    if (kind.zones[offer] == 0) continue;
    worth += entry.worth;
    nodes = std::max(nodes, kind.count / static_cast<double>(kind.per_node(market, offer)));
    for (size_t r = 0; r < room.size(); ++r) demand[r] += static_cast<double>(kind.requests[r]) * kind.count;
  }
  for (size_t r = 0; r < room.size(); ++r) {
    if (room[r] > 0) nodes = std::max(nodes, demand[r] / static_cast<double>(room[r]));
  }
  return {static_cast<int>(std::ceil(nodes - kRounding)), worth};
}

std::vector<Waiting> waiting_for(const Market& market, const Census& census, std::span<const size_t> offers) {
  std::vector<Waiting> waiting;
  for (const Kind& kind : census.kinds) {
    Waiting& entry = waiting.emplace_back(Waiting{&kind, HUGE_VAL});
    for (const size_t offer : offers) {
      if (kind.zones[offer] == 0) continue;
      ++entry.choices;
      const auto per_node = static_cast<double>(kind.per_node(market, offer));
      entry.worth = std::min(entry.worth, market.offers[offer].price * kind.count / per_node);
    }
  }
  std::ranges::stable_sort(waiting, {}, &Waiting::choices);
  return waiting;
}

}  // namespace

std::optional<Design> cover(const Market& market, const Census& census, std::span<const size_t> offers, Guess guess) {
  std::vector<Waiting> waiting = waiting_for(market, census, offers);
  Design design;
  while (!waiting.empty()) {
    std::optional<Lot> best;
    std::pair<double, double> best_rank;
    for (const size_t offer : offers) {
      Design with = design;
      with.push_back({offer});
      if (waiting[0].kind->zones[offer] == 0 || !market.can_name(with)) continue;
      const Share share = share_of(market, offer, waiting);
      const double price = market.offers[offer].price;
      // A pool that pods name is the only one for all of them.
      const bool must_take_all = guess == Guess::kRoomy || !market.role_of(offer).pool_name.empty();
      const std::pair rank(must_take_all ? -share.worth : 0,
                           guess == Guess::kRoomy ? -price : share.nodes * price / share.worth);
      if (best && rank >= best_rank) continue;
      best = {offer, share.nodes};
      best_rank = rank;
    }
    if (!best) return std::nullopt;
    design.push_back(*best);
    std::erase_if(waiting, [&](const Waiting& entry) { return entry.kind->zones[best->offer] != 0; });
  }
  std::ranges::sort(design);
  return design;
}

std::optional<Design> filled(const Measures& measures, Design design) {
  // Where the next node of each pool lands in the wrong zone, a few more may be needed before any helps.
  constexpr int kMostIdleRounds = 2 * kMostZones;
  for (int idle = 0; idle < kMostIdleRounds;) {
    const double shortfall = measures.judge(design).shortfall;
    if (shortfall == 0) return design;
    Lot* best = nullptr;
    double best_gain = kRounding;
    for (Lot& lot : design) {
      ++lot.nodes;
      const double gain = (shortfall - measures.judge(design).shortfall) / measures.market().offers[lot.offer].price;
      --lot.nodes;
      if (gain <= best_gain) continue;
      best = &lot;
      best_gain = gain;
    }
    for (Lot& lot : design) lot.nodes += best == nullptr || best == &lot ? 1 : 0;
    idle += best == nullptr ? 1 : 0;
  }
  return std::nullopt;
}

}  // namespace stowage::plan
