#include "planner/capacity_constraints.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <set>

#include "planner/lp_lower_bound.h"

namespace stowage::planner {
namespace {

// Sets of offers that get constraints of their own. More would only tighten the bound.
constexpr size_t kMaxReaches = 100;
// A pool mix with this much more to spare is less risky by a factor of e.
constexpr double kRiskScale = 0.04;

std::vector<bool> reach_of(const PodEquivalenceGroup& kind) { return {kind.zones.begin(), kind.zones.end()}; }

bool is_within(const PodEquivalenceGroup& kind, const std::vector<bool>& reach) {
  for (size_t offer = 0; offer < reach.size(); ++offer) {
    if (kind.zones[offer] != 0 && !reach[offer]) return false;
  }
  return true;
}

// The most of a resource that these pods can use of a node, since another may run out first.
double usable(const Offerings& offerings, size_t offer, const std::vector<const PodEquivalenceGroup*>& kinds,
              size_t resource) {
  const std::vector<int64_t>& room = offerings.offers[offer].room;
  std::vector<double> best_ratio(room.size(), 0);
  double one_by_one = 0;
  for (const PodEquivalenceGroup* kind : kinds) {
    const auto wanted = static_cast<double>(kind->requests[resource]);
    if (kind->zones[offer] == 0 || wanted == 0) continue;
    one_by_one += wanted * static_cast<double>(std::min<int64_t>(kind->per_node(offerings, offer), kind->count));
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

bool is_as_strict(const CapacityConstraint& one, const CapacityConstraint& other) {
  if (one.loss < other.loss || (one.likely.empty() && !other.likely.empty())) return false;
  for (size_t offer = 0; offer < one.gives.size(); ++offer) {
    if (one.gives[offer] > other.gives[offer]) return false;
  }
  return true;
}

// What a pool mix has of `gives` after the worst such loss. `nodes` is by lot, then by zone; without it, a zone's loss
// counts as one node's.
double left_after(Loss loss, const std::vector<double>& gives, const PoolMix& pool_mix, const std::vector<int>& nodes) {
  double total = 0;
  double lost = 0;
  for (const PoolSize& pool_size : pool_mix) {
    total += pool_size.nodes * gives[pool_size.offer];
    if (loss != Loss::kNone && pool_size.nodes > 0) lost = std::max(lost, gives[pool_size.offer]);
  }
  const size_t zones = loss == Loss::kZone && !pool_mix.empty() ? nodes.size() / pool_mix.size() : 0;
  for (size_t zone = 0; zone < zones; ++zone) {
    double there = 0;
    for (size_t i = 0; i < pool_mix.size(); ++i) there += nodes[i * zones + zone] * gives[pool_mix[i].offer];
    lost = std::max(lost, there);
  }
  return total - lost;
}

}  // namespace

CapacityConstraints::CapacityConstraints(const Offerings& offerings, const PodGroups& pod_groups,
                                         const Survival& survive)
    : offerings_(offerings) {
  const auto kinds_that = [&](bool PodEquivalenceGroup::*outlast) {
    std::vector<const PodEquivalenceGroup*> kinds;
    for (const PodEquivalenceGroup& kind : pod_groups.kinds) {
      if (outlast == nullptr || kind.*outlast) kinds.push_back(&kind);
    }
    return kinds;
  };
  if (survive.zone) add_for(kinds_that(&PodEquivalenceGroup::outlasts_zone), Loss::kZone);
  if (survive.node) add_for(kinds_that(&PodEquivalenceGroup::outlasts_node), Loss::kNode);
  add_for(kinds_that(nullptr), Loss::kNone);
  add_zone_needs(pod_groups);
  add_best_mix();
}

void CapacityConstraints::add_for(const std::vector<const PodEquivalenceGroup*>& kinds, Loss loss) {
  if (kinds.empty()) return;
  const size_t offers = offerings_.offers.size();
  add_resources_of(kinds, loss);
  std::set<std::vector<bool>> reaches;
  for (const PodEquivalenceGroup* kind : kinds) {
    if (reaches.size() >= kMaxReaches || !reaches.insert(reach_of(*kind)).second) continue;
    const std::vector<bool> reach = reach_of(*kind);
    std::vector<const PodEquivalenceGroup*> within = kinds;
    std::erase_if(within, [&](const PodEquivalenceGroup* other) { return !is_within(*other, reach); });
    if (within.size() < kinds.size()) add_resources_of(within, loss);
  }
  for (size_t resource = kCpuResource; resource < kinds[0]->requests.size(); ++resource) {
    add_large_pods_of(kinds, resource, loss);
  }

  std::map<std::string, std::pair<CapacityConstraint, double>> places;
  for (const PodEquivalenceGroup* kind : kinds) {
    CapacityConstraint own{.loss = loss};
    for (size_t offer = 0; offer < offers; ++offer)
      own.gives.push_back(static_cast<double>(kind->per_node(offerings_, offer)));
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

void CapacityConstraints::add_resources_of(const std::vector<const PodEquivalenceGroup*>& kinds, Loss loss) {
  for (size_t resource = 0; resource < kinds[0]->requests.size(); ++resource) {
    double demand = 0;
    double squares = 0;
    for (const PodEquivalenceGroup* kind : kinds) {
      const auto wanted = static_cast<double>(kind->requests[resource]);
      demand += wanted * kind->count;
      squares += wanted * wanted * kind->count;
    }
    if (demand == 0) continue;
    CapacityConstraint constraint{.loss = loss};
    for (size_t offer = 0; offer < offerings_.offers.size(); ++offer) {
      const double most = constraint.gives.emplace_back(usable(offerings_, offer, kinds, resource));
      const double less_half_a_pod =
          static_cast<double>(offerings_.offers[offer].room[resource]) - squares / demand / 2;
      if (resource <= kMemoryResource) constraint.likely.push_back(std::clamp(less_half_a_pod, most / 2, most));
    }
    add(std::move(constraint), demand);
  }
}

// For each size, the pods that are at least so large, and how many of that size a node has room for.
void CapacityConstraints::add_large_pods_of(const std::vector<const PodEquivalenceGroup*>& kinds, size_t resource,
                                            Loss loss) {
  std::vector<const PodEquivalenceGroup*> by_size = kinds;
  std::ranges::stable_sort(by_size, std::greater{},
                           [&](const PodEquivalenceGroup* kind) { return kind->requests[resource]; });
  std::vector<bool> reach(offerings_.offers.size());
  double pods = 0;
  for (size_t i = 0; i < by_size.size() && by_size[i]->requests[resource] > 0; ++i) {
    const int64_t size = by_size[i]->requests[resource];
    pods += by_size[i]->count;
    for (size_t offer = 0; offer < reach.size(); ++offer) reach[offer] = reach[offer] || by_size[i]->zones[offer] != 0;
    if (i + 1 < by_size.size() && by_size[i + 1]->requests[resource] == size) continue;
    CapacityConstraint constraint{.loss = loss};
    for (size_t offer = 0; offer < reach.size(); ++offer) {
      const int64_t places = offerings_.offers[offer].room[resource] / size;
      // No room at all: the scheduler's profile overlooks this resource.
      constraint.gives.push_back(!reach[offer] ? 0 : places > 0 ? static_cast<double>(places) : pods);
    }
    add(std::move(constraint), pods);
  }
}

void CapacityConstraints::add_zone_needs(const PodGroups& pod_groups) {
  std::map<WorkloadName, int> family_sizes;
  for (const PodEquivalenceGroup& kind : pod_groups.kinds) family_sizes[kind.workload] += kind.count;
  std::set<ZoneNeed> needs;
  for (const PodEquivalenceGroup& kind : pod_groups.kinds) {
    const ZoneSet anywhere = std::accumulate(kind.zones.begin(), kind.zones.end(), ZoneSet{0}, std::bit_or{});
    const int count = kind.spreads_over_zones ? std::min(family_sizes[kind.workload], std::popcount(anywhere)) : 1;
    if (count > 1 || anywhere != offerings_.environment().all_zones()) needs.insert({kind.zones, count});
  }
  zone_needs_ = {needs.begin(), needs.end()};
  for (const ZoneNeed& need : zone_needs_) {
    CapacityConstraint nodes;
    for (const ZoneSet zones : need.zones) nodes.gives.push_back(zones != 0 ? 1 : 0);
    add(std::move(nodes), need.count);
  }
}

void CapacityConstraints::add(CapacityConstraint constraint, double demand) {
  for (double& share : constraint.gives) share = std::min(share / demand, 1.0);
  for (double& share : constraint.likely) share /= demand;
  // Some zone has at least its even share.
  const auto zones = static_cast<double>(offerings_.environment().zones.size());
  if (constraint.loss == Loss::kZone) constraint.needs = zones / (zones - 1);
  if (std::ranges::any_of(constraints_,
                          [&](const CapacityConstraint& other) { return is_as_strict(other, constraint); }))
    return;
  std::erase_if(constraints_, [&](const CapacityConstraint& other) { return is_as_strict(constraint, other); });
  constraints_.push_back(std::move(constraint));
}

void CapacityConstraints::add_best_mix() {
  std::vector<const CapacityConstraint*> all;
  std::vector<const CapacityConstraint*> after_a_node;
  for (const CapacityConstraint& constraint : constraints_) {
    all.push_back(&constraint);
    if (constraint.loss == Loss::kNode) after_a_node.push_back(&constraint);
  }
  LpLowerBound mix = lp_lower_bound(offerings_, all, HUGE_VAL);
  least_cost_ = mix.least_cost;
  if (!after_a_node.empty()) {
    // Without its dearest node, a cluster still has enough, of machines that cost no more.
    double with_a_spare = HUGE_VAL;
    for (const PoolOffering& dearest : offerings_.offers) {
      with_a_spare =
          std::min(with_a_spare, dearest.price + lp_lower_bound(offerings_, after_a_node, dearest.price).least_cost);
    }
    least_cost_ = std::max(least_cost_, with_a_spare);
  }
  constraints_.insert(constraints_.begin(), {.gives = std::move(mix.gives)});
}

int CapacityConstraints::missing_zones(const PoolMix& pool_mix, const std::vector<int>& nodes) const {
  const size_t zones = offerings_.environment().zones.size();
  int missing = 0;
  for (const ZoneNeed& need : zone_needs_) {
    ZoneSet reached = 0;
    for (size_t i = 0; i < nodes.size(); ++i) {
      if (nodes[i] > 0) reached |= need.zones[pool_mix[i / zones].offer] & (ZoneSet{1} << (i % zones));
    }
    missing += std::max(0, need.count - std::popcount(reached));
  }
  return missing;
}

CapacityConstraints::Verdict CapacityConstraints::judge(const PoolMix& pool_mix) const {
  std::vector<int> nodes;
  if (const size_t zones = offerings_.environment().zones.size(); zones > 1) {
    const std::vector<size_t> firsts = offerings_.first_zones(pool_mix);
    for (size_t i = 0; i < pool_mix.size() * zones; ++i) {
      nodes.push_back(offerings_.nodes_in_zone(pool_mix[i / zones], firsts[i / zones], i % zones));
    }
  }
  Verdict verdict{.shortfall = static_cast<double>(missing_zones(pool_mix, nodes))};
  for (const CapacityConstraint& constraint : constraints_) {
    const double lack = 1 - left_after(constraint.loss, constraint.gives, pool_mix, nodes);
    if (lack > kRounding) verdict.shortfall += lack;
    if (constraint.likely.empty() || verdict.shortfall > 0) continue;
    verdict.risk += std::exp((1 - left_after(constraint.loss, constraint.likely, pool_mix, nodes)) / kRiskScale);
  }
  return verdict;
}

bool CapacityConstraints::could_hold(const PoolMix& pool_mix) const {
  return std::ranges::all_of(constraints_, [&](const CapacityConstraint& constraint) {
    return left_after(Loss::kNone, constraint.gives, pool_mix, {}) >= constraint.needs - kRounding &&
           left_after(constraint.loss, constraint.gives, pool_mix, {}) >= 1 - kRounding;
  });
}

}  // namespace stowage::planner
