#include "plan/measures.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <set>

#include "plan/strictest_mix.h"

namespace stowage::plan {
namespace {

// Sets of offers that get measures of their own. More would only tighten the bound.
constexpr size_t kMostReaches = 100;
// A design with this much more to spare is less risky by a factor of e.
constexpr double kRiskScale = 0.04;

std::vector<bool> reach_of(const Kind& kind) { return {kind.zones.begin(), kind.zones.end()}; }

bool is_within(const Kind& kind, const std::vector<bool>& reach) {
  for (size_t offer = 0; offer < reach.size(); ++offer) {
    if (kind.zones[offer] != 0 && !reach[offer]) return false;
  }
  return true;
}

// The most of a resource that these pods can use of a node, since another may run out first.
double usable(const Market& market, size_t offer, const std::vector<const Kind*>& kinds, size_t resource) {
  const std::vector<int64_t>& room = market.offers[offer].room;
  std::vector<double> best_ratio(room.size(), 0);
  double one_by_one = 0;
  for (const Kind* kind : kinds) {
    const auto wanted = static_cast<double>(kind->requests[resource]);
    if (kind->zones[offer] == 0 || wanted == 0) continue;
    one_by_one += wanted * static_cast<double>(std::min<int64_t>(kind->per_node(market, offer), kind->count));
    for (size_t r = 0; r < room.size(); ++r) {
      const auto other = static_cast<double>(kind->requests[r]);
      best_ratio[r] = other > 0 && kind->requests[r] <= room[r] ? std::max(best_ratio[r], wanted / other) : HUGE_VAL;
    }
  }
  for (size_t r = 0; r < room.size(); ++r) {
    if (best_ratio[r] != HUGE_VAL) one_by_one = std::min(one_by_one, best_ratio[r] * static_cast<double>(room[r]));
  }
  return one_by_one;
}

bool is_as_strict(const Measure& one, const Measure& other) {
  if (one.loss < other.loss || (one.likely.empty() && !other.likely.empty())) return false;
  for (size_t offer = 0; offer < one.gives.size(); ++offer) {
    if (one.gives[offer] > other.gives[offer]) return false;
  }
  return true;
}

// What a design has of `gives` after the worst such loss. `nodes` is by lot, then by zone; without it, a zone's loss
// counts as one node's.
double left_after(Loss loss, const std::vector<double>& gives, const Design& design, const std::vector<int>& nodes) {
  double total = 0;
  double lost = 0;
  for (const Lot& lot : design) {
    total += lot.nodes * gives[lot.offer];
    if (loss != Loss::kNone && lot.nodes > 0) lost = std::max(lost, gives[lot.offer]);
  }
  const size_t zones = loss == Loss::kZone && !design.empty() ? nodes.size() / design.size() : 0;
  for (size_t zone = 0; zone < zones; ++zone) {
    double there = 0;
    for (size_t i = 0; i < design.size(); ++i) there += nodes[i * zones + zone] * gives[design[i].offer];
    lost = std::max(lost, there);
  }
  return total - lost;
}

}  // namespace

Measures::Measures(const Market& market, const Census& census, const Survival& survive) : market_(market) {
  const auto kinds_that = [&](bool Kind::*outlast) {
    std::vector<const Kind*> kinds;
    for (const Kind& kind : census.kinds) {
      if (outlast == nullptr || kind.*outlast) kinds.push_back(&kind);
    }
    return kinds;
  };
  if (survive.zone) add_for(kinds_that(&Kind::outlasts_zone), Loss::kZone);
  if (survive.node) add_for(kinds_that(&Kind::outlasts_node), Loss::kNode);
  add_for(kinds_that(nullptr), Loss::kNone);
  add_zone_needs(census);
  add_best_mix();
}

void Measures::add_for(const std::vector<const Kind*>& kinds, Loss loss) {
  if (kinds.empty()) return;
  const size_t offers = market_.offers.size();
  add_resources_of(kinds, loss);
  std::set<std::vector<bool>> reaches;
  for (const Kind* kind : kinds) {
    if (reaches.size() >= kMostReaches || !reaches.insert(reach_of(*kind)).second) continue;
    const std::vector<bool> reach = reach_of(*kind);
    std::vector<const Kind*> within = kinds;
    std::erase_if(within, [&](const Kind* other) { return !is_within(*other, reach); });
    if (within.size() < kinds.size()) add_resources_of(within, loss);
  }
  for (size_t resource = kCpuResource; resource < kinds[0]->requests.size(); ++resource) {
    add_large_pods_of(kinds, resource, loss);
  }

  std::map<std::string, std::pair<Measure, double>> places;
  for (const Kind* kind : kinds) {
    Measure own{.loss = loss};
    for (size_t offer = 0; offer < offers; ++offer)
      own.gives.push_back(static_cast<double>(kind->per_node(market_, offer)));
    for (const std::string& key : kind->exclusive) {
      auto& [shared, pods] = places.try_emplace(key, own, 0).first->second;
      for (size_t offer = 0; offer < offers; ++offer)
        shared.gives[offer] = std::max(shared.gives[offer], own.gives[offer]);
      pods += kind->count;
    }
    add(std::move(own), kind->count);
  }
  for (auto& entry : places) add(std::move(entry.second.first), entry.second.second);
}

void Measures::add_resources_of(const std::vector<const Kind*>& kinds, Loss loss) {
  for (size_t resource = 0; resource < kinds[0]->requests.size(); ++resource) {
    double demand = 0;
    double squares = 0;
    for (const Kind* kind : kinds) {
      const auto wanted = static_cast<double>(kind->requests[resource]);
      demand += wanted * kind->count;
      squares += wanted * wanted * kind->count;
    }
    if (demand == 0) continue;
    Measure measure{.loss = loss};
    for (size_t offer = 0; offer < market_.offers.size(); ++offer) {
      const double most = measure.gives.emplace_back(usable(market_, offer, kinds, resource));
      const double less_half_a_pod = static_cast<double>(market_.offers[offer].room[resource]) - squares / demand / 2;
      if (resource <= kMemoryResource) measure.likely.push_back(std::clamp(less_half_a_pod, most / 2, most));
    }
    add(std::move(measure), demand);
  }
}

// For each size, the pods that are at least so large, and how many of that size a node has room for.
void Measures::add_large_pods_of(const std::vector<const Kind*>& kinds, size_t resource, Loss loss) {
  std::vector<const Kind*> by_size = kinds;
  std::ranges::stable_sort(by_size, std::greater{}, [&](const Kind* kind) { return kind->requests[resource]; });
  std::vector<bool> reach(market_.offers.size());
  double pods = 0;
  for (size_t i = 0; i < by_size.size() && by_size[i]->requests[resource] > 0; ++i) {
    const int64_t size = by_size[i]->requests[resource];
    pods += by_size[i]->count;
    for (size_t offer = 0; offer < reach.size(); ++offer) reach[offer] = reach[offer] || by_size[i]->zones[offer] != 0;
    if (i + 1 < by_size.size() && by_size[i + 1]->requests[resource] == size) continue;
    Measure measure{.loss = loss};
    for (size_t offer = 0; offer < reach.size(); ++offer) {
      const int64_t places = market_.offers[offer].room[resource] / size;
      // No room at all: the scheduler's profile overlooks this resource.
      measure.gives.push_back(!reach[offer] ? 0 : places > 0 ? static_cast<double>(places) : pods);
    }
    add(std::move(measure), pods);
  }
}

void Measures::add_zone_needs(const Census& census) {
  std::map<Family, int> family_sizes;
  for (const Kind& kind : census.kinds) family_sizes[kind.family] += kind.count;
  std::set<ZoneNeed> needs;
  for (const Kind& kind : census.kinds) {
    const ZoneSet anywhere = std::accumulate(kind.zones.begin(), kind.zones.end(), ZoneSet{0}, std::bit_or{});
    const int count = kind.spreads_over_zones ? std::min(family_sizes[kind.family], std::popcount(anywhere)) : 1;
    if (count > 1 || anywhere != market_.site().all_zones()) needs.insert({kind.zones, count});
  }
  zone_needs_ = {needs.begin(), needs.end()};
  for (const ZoneNeed& need : zone_needs_) {
    Measure nodes;
    for (const ZoneSet zones : need.zones) nodes.gives.push_back(zones != 0 ? 1 : 0);
    add(std::move(nodes), need.count);
  }
}

void Measures::add(Measure measure, double demand) {
  for (double& share : measure.gives) share = std::min(share / demand, 1.0);
  for (double& share : measure.likely) share /= demand;
  // Some zone has at least its even share.
  const auto zones = static_cast<double>(market_.site().zones.size());
  if (measure.loss == Loss::kZone) measure.needs = zones / (zones - 1);
  if (std::ranges::any_of(measures_, [&](const Measure& other) { return is_as_strict(other, measure); })) return;
  std::erase_if(measures_, [&](const Measure& other) { return is_as_strict(measure, other); });
  measures_.push_back(std::move(measure));
}

void Measures::add_best_mix() {
  std::vector<const Measure*> all;
  std::vector<const Measure*> after_a_node;
  for (const Measure& measure : measures_) {
    all.push_back(&measure);
    if (measure.loss == Loss::kNode) after_a_node.push_back(&measure);
  }
  MeasureMix mix = strictest_mix(market_, all, HUGE_VAL);
  least_cost_ = mix.least_cost;
  if (!after_a_node.empty()) {
    // Without its dearest node, a cluster still has enough, of machines that cost no more.
    double with_a_spare = HUGE_VAL;
    for (const Offer& dearest : market_.offers) {
      with_a_spare =
          std::min(with_a_spare, dearest.price + strictest_mix(market_, after_a_node, dearest.price).least_cost);
    }
    least_cost_ = std::max(least_cost_, with_a_spare);
  }
  measures_.insert(measures_.begin(), {.gives = std::move(mix.gives)});
}

int Measures::missing_zones(const Design& design, const std::vector<int>& nodes) const {
  const size_t zones = market_.site().zones.size();
  int missing = 0;
  for (const ZoneNeed& need : zone_needs_) {
    ZoneSet reached = 0;
    for (size_t i = 0; i < nodes.size(); ++i) {
      if (nodes[i] > 0) reached |= need.zones[design[i / zones].offer] & (ZoneSet{1} << (i % zones));
    }
    missing += std::max(0, need.count - std::popcount(reached));
  }
  return missing;
}

Measures::Verdict Measures::judge(const Design& design) const {
  std::vector<int> nodes;
  if (const size_t zones = market_.site().zones.size(); zones > 1) {
    const std::vector<size_t> firsts = market_.first_zones(design);
    for (size_t i = 0; i < design.size() * zones; ++i) {
      nodes.push_back(market_.nodes_in_zone(design[i / zones], firsts[i / zones], i % zones));
    }
  }
  Verdict verdict{.shortfall = static_cast<double>(missing_zones(design, nodes))};
  for (const Measure& measure : measures_) {
    const double lack = 1 - left_after(measure.loss, measure.gives, design, nodes);
    if (lack > kRounding) verdict.shortfall += lack;
    if (measure.likely.empty() || verdict.shortfall > 0) continue;
    verdict.risk += std::exp((1 - left_after(measure.loss, measure.likely, design, nodes)) / kRiskScale);
  }
  return verdict;
}

bool Measures::could_hold(const Design& design) const {
  return std::ranges::all_of(measures_, [&](const Measure& measure) {
    return left_after(Loss::kNone, measure.gives, design, {}) >= measure.needs - kRounding &&
           left_after(measure.loss, measure.gives, design, {}) >= 1 - kRounding;
  });
}

}  // namespace stowage::plan
