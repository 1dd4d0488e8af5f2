#include "planner/capacity_constraints.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <set>

#include "planner/simplex.h"

namespace stowage::planner {
namespace {

// A group's reach is the set of offerings that can run its pods. This many reaches get constraints of their own; more
// would only tighten the bound.
constexpr size_t kMaxReaches = 100;
// A mix with this much more to spare is less risky by a factor of e.
constexpr double kRiskScale = 0.04;

std::vector<bool> reach_of(const PodEquivalenceGroup& group) { return {group.zones.begin(), group.zones.end()}; }

bool is_within(const PodEquivalenceGroup& group, const std::vector<bool>& reach) {
  for (size_t offering = 0; offering < reach.size(); ++offering) {
    if (group.zones[offering] != 0 && !reach[offering]) return false;
  }
  return true;
}

// The most of a resource that these pods can use of a node, since another may run out first.
double usable(const Offerings& offerings, size_t offering, const std::vector<const PodEquivalenceGroup*>& groups,
              size_t resource) {
  const std::vector<int64_t>& available = offerings[offering].available;
  std::vector<double> best_ratio(available.size(), 0);
  double one_by_one = 0;
  for (const PodEquivalenceGroup* group : groups) {
    const auto wanted = static_cast<double>(group->requests[resource]);
    if (group->zones[offering] == 0 || wanted == 0) continue;
    one_by_one += wanted * static_cast<double>(std::min<int64_t>(group->per_node(offerings, offering), group->count));
    for (size_t r = 0; r < available.size(); ++r) {
      const auto other = static_cast<double>(group->requests[r]);
      best_ratio[r] =
          other > 0 && group->requests[r] <= available[r] ? std::max(best_ratio[r], wanted / other) : HUGE_VAL;
    }
  }
  for (size_t r = 0; r < available.size(); ++r) {
    if (best_ratio[r] != HUGE_VAL) one_by_one = std::min(one_by_one, best_ratio[r] * static_cast<double>(available[r]));
  }
  return one_by_one;
}

bool is_as_strict(const CapacityConstraint& one, const CapacityConstraint& other) {
  if (one.loss < other.loss || (one.likely_supply.empty() && !other.likely_supply.empty())) return false;
  for (size_t offering = 0; offering < one.supply.size(); ++offering) {
    if (one.supply[offering] > other.supply[offering]) return false;
  }
  return true;
}

// Sums `supply` over the nodes that are left after the worst such loss. `nodes` is by pool, then by zone; without it, a
// zone's loss counts as one node's.
double left_after(Loss loss, const std::vector<double>& supply, const PoolMix& mix, const std::vector<int>& nodes) {
  double total = 0;
  double lost = 0;
  for (const SizedPool& pool : mix) {
    total += pool.nodes * supply[pool.offering];
    if (loss != Loss::kNone && pool.nodes > 0) lost = std::max(lost, supply[pool.offering]);
  }
  const size_t zones = loss == Loss::kZone && !mix.empty() ? nodes.size() / mix.size() : 0;
  for (size_t zone = 0; zone < zones; ++zone) {
    double there = 0;
    for (size_t i = 0; i < mix.size(); ++i) there += nodes[i * zones + zone] * supply[mix[i].offering];
    lost = std::max(lost, there);
  }
  return total - lost;
}

// A weighted mean of constraints, which is a constraint too.
struct LpLowerBound {
  std::vector<double> supply;  // by offering
  double least_cost = 0;       // of enough of it, in fractions of nodes
};

// Finds the mean that costs most to meet with the offerings up to a price, by the dual of the LP relaxation. The cost
// is read off the mean itself, so it is a true bound even if the solver stops early.
LpLowerBound lp_lower_bound(const Offerings& offerings, const std::vector<const CapacityConstraint*>& constraints,
                            double highest_price) {
  std::vector<size_t> allowed;
  std::vector<std::vector<double>> worth;  // of a dollar, by offering and constraint
  for (size_t offering = 0; offering < offerings.size(); ++offering) {
    const double price = offerings[offering].price;
    if (price > highest_price) continue;
    allowed.push_back(offering);
    std::vector<double>& row = worth.emplace_back();
    for (const CapacityConstraint* constraint : constraints)
      row.push_back(constraint->supply[offering] / constraint->needs / price);
  }
  LpLowerBound bound{std::vector<double>(offerings.size()), HUGE_VAL};
  for (size_t m = 0; m < constraints.size(); ++m) {
    if (std::ranges::all_of(worth, [&](const std::vector<double>& row) { return row[m] == 0; })) return bound;
  }

  const std::vector<double> weights = solve_packing_lp(worth);
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (size_t i = 0; i < allowed.size(); ++i) {
    const double for_a_dollar = std::inner_product(weights.begin(), weights.end(), worth[i].begin(), 0.0) / total;
    bound.supply[allowed[i]] = for_a_dollar * offerings[allowed[i]].price;
    if (for_a_dollar > 0) bound.least_cost = std::min(bound.least_cost, 1 / for_a_dollar);
  }
  return bound;
}

}  // namespace

CapacityConstraints::CapacityConstraints(const Offerings& offerings, const PodGroups& pod_groups,
                                         const Survival& survive)
    : offerings_(offerings) {
  const auto groups_that = [&](bool PodEquivalenceGroup::*survives) {
    std::vector<const PodEquivalenceGroup*> groups;
    for (const PodEquivalenceGroup& group : pod_groups.groups) {
      if (survives == nullptr || group.*survives) groups.push_back(&group);
    }
    return groups;
  };
  if (survive.zone) add_for(groups_that(&PodEquivalenceGroup::survives_zone), Loss::kZone);
  if (survive.node) add_for(groups_that(&PodEquivalenceGroup::survives_node), Loss::kNode);
  add_for(groups_that(nullptr), Loss::kNone);
  add_zone_needs(pod_groups);
  add_lp_bound();
}

void CapacityConstraints::add_for(const std::vector<const PodEquivalenceGroup*>& groups, Loss loss) {
  if (groups.empty()) return;

  add_resources_of(groups, loss);
  std::set<std::vector<bool>> reaches;
  for (const PodEquivalenceGroup* group : groups) {
    if (reaches.size() >= kMaxReaches || !reaches.insert(reach_of(*group)).second) continue;
    const std::vector<bool> reach = reach_of(*group);
    std::vector<const PodEquivalenceGroup*> within = groups;
    std::erase_if(within, [&](const PodEquivalenceGroup* other) { return !is_within(*other, reach); });
    if (within.size() < groups.size()) add_resources_of(within, loss);
  }
  for (size_t resource = kCpuResource; resource < groups[0]->requests.size(); ++resource) {
    add_large_pods_of(groups, resource, loss);
  }

  std::map<std::string, std::pair<CapacityConstraint, double>> places;
  for (const PodEquivalenceGroup* group : groups) {
    CapacityConstraint own{.loss = loss};
    for (size_t offering = 0; offering < offerings_.size(); ++offering)
      own.supply.push_back(static_cast<double>(group->per_node(offerings_, offering)));
    for (const std::string& key : group->exclusive) {
      auto& [shared, pods] = places.try_emplace(key, own, 0).first->second;
      for (size_t offering = 0; offering < offerings_.size(); ++offering)
        shared.supply[offering] = std::max(shared.supply[offering], own.supply[offering]);
      pods += group->count;
    }
    add(std::move(own), group->count);
  }
  for (auto& entry : places) add(std::move(entry.second.first), entry.second.second);
}

void CapacityConstraints::add_resources_of(const std::vector<const PodEquivalenceGroup*>& groups, Loss loss) {
  for (size_t resource = 0; resource < groups[0]->requests.size(); ++resource) {
    double demand = 0;
    double squares = 0;
    for (const PodEquivalenceGroup* group : groups) {
      const auto wanted = static_cast<double>(group->requests[resource]);
      demand += wanted * group->count;
      squares += wanted * wanted * group->count;
    }
    if (demand == 0) continue;
    CapacityConstraint constraint{.loss = loss};
    for (size_t offering = 0; offering < offerings_.size(); ++offering) {
      const double most = constraint.supply.emplace_back(usable(offerings_, offering, groups, resource));
      const double less_half_a_pod =
          static_cast<double>(offerings_[offering].available[resource]) - squares / demand / 2;
      if (resource <= kMemoryResource) constraint.likely_supply.push_back(std::clamp(less_half_a_pod, most / 2, most));
    }
    add(std::move(constraint), demand);
  }
}

// Adds a constraint for each pod size: the pods that are at least so large need as many slots of that size.
void CapacityConstraints::add_large_pods_of(const std::vector<const PodEquivalenceGroup*>& groups, size_t resource,
                                            Loss loss) {
  std::vector<const PodEquivalenceGroup*> by_size = groups;
  std::ranges::stable_sort(by_size, std::greater{},
                           [&](const PodEquivalenceGroup* group) { return group->requests[resource]; });
  std::vector<bool> reach(offerings_.size());
  double pods = 0;
  for (size_t i = 0; i < by_size.size() && by_size[i]->requests[resource] > 0; ++i) {
    const int64_t size = by_size[i]->requests[resource];
    pods += by_size[i]->count;
    for (size_t offering = 0; offering < reach.size(); ++offering)
      reach[offering] = reach[offering] || by_size[i]->zones[offering] != 0;
    if (i + 1 < by_size.size() && by_size[i + 1]->requests[resource] == size) continue;
    CapacityConstraint constraint{.loss = loss};
    for (size_t offering = 0; offering < reach.size(); ++offering) {
      const int64_t places = offerings_[offering].available[resource] / size;
      // A pod that passes the filters without any slot has a scheduler profile that ignores this resource.
      constraint.supply.push_back(!reach[offering] ? 0 : places > 0 ? static_cast<double>(places) : pods);
    }
    add(std::move(constraint), pods);
  }
}

void CapacityConstraints::add_zone_needs(const PodGroups& pod_groups) {
  std::map<WorkloadName, int> workload_sizes;
  for (const PodEquivalenceGroup& group : pod_groups.groups) workload_sizes[group.workload] += group.count;
  std::set<ZoneNeed> needs;
  for (const PodEquivalenceGroup& group : pod_groups.groups) {
    const ZoneSet anywhere = std::accumulate(group.zones.begin(), group.zones.end(), ZoneSet{0}, std::bit_or{});
    const int count = group.spreads_over_zones ? std::min(workload_sizes[group.workload], std::popcount(anywhere)) : 1;
    if (count > 1 || anywhere != offerings_.environment().all_zones()) needs.insert({group.zones, count});
  }
  zone_needs_ = {needs.begin(), needs.end()};
  for (const ZoneNeed& need : zone_needs_) {
    CapacityConstraint nodes;
    for (const ZoneSet zones : need.zones) nodes.supply.push_back(zones != 0 ? 1 : 0);
    add(std::move(nodes), need.count);
  }
}

void CapacityConstraints::add(CapacityConstraint constraint, double demand) {
  for (double& share : constraint.supply) share = std::min(share / demand, 1.0);
  for (double& share : constraint.likely_supply) share /= demand;
  // Some zone has at least its even share.
  const auto zones = static_cast<double>(offerings_.environment().zones.size());
  if (constraint.loss == Loss::kZone) constraint.needs = zones / (zones - 1);
  if (std::ranges::any_of(constraints_,
                          [&](const CapacityConstraint& other) { return is_as_strict(other, constraint); }))
    return;
  std::erase_if(constraints_, [&](const CapacityConstraint& other) { return is_as_strict(constraint, other); });
  constraints_.push_back(std::move(constraint));
}

void CapacityConstraints::add_lp_bound() {
  std::vector<const CapacityConstraint*> all;
  std::vector<const CapacityConstraint*> after_a_node;
  for (const CapacityConstraint& constraint : constraints_) {
    all.push_back(&constraint);
    if (constraint.loss == Loss::kNode) after_a_node.push_back(&constraint);
  }
  LpLowerBound bound = lp_lower_bound(offerings_, all, HUGE_VAL);
  least_cost_ = bound.least_cost;
  if (!after_a_node.empty()) {
    // Without its dearest node, a cluster still has enough, of machines that cost no more.
    double with_a_spare = HUGE_VAL;
    for (const PoolOffering& dearest : offerings_.all) {
      with_a_spare =
          std::min(with_a_spare, dearest.price + lp_lower_bound(offerings_, after_a_node, dearest.price).least_cost);
    }
    least_cost_ = std::max(least_cost_, with_a_spare);
  }
  constraints_.insert(constraints_.begin(), {.supply = std::move(bound.supply)});
}

int CapacityConstraints::missing_zones(const PoolMix& mix, const std::vector<int>& nodes) const {
  const size_t zones = offerings_.environment().zones.size();
  int missing = 0;
  for (const ZoneNeed& need : zone_needs_) {
    ZoneSet reached = 0;
    for (size_t i = 0; i < nodes.size(); ++i) {
      if (nodes[i] > 0) reached |= need.zones[mix[i / zones].offering] & (ZoneSet{1} << (i % zones));
    }
    missing += std::max(0, need.count - std::popcount(reached));
  }
  return missing;
}

CapacityConstraints::Assessment CapacityConstraints::assess(const PoolMix& mix) const {
  std::vector<int> nodes;
  if (const size_t zones = offerings_.environment().zones.size(); zones > 1) {
    const std::vector<size_t> firsts = offerings_.first_zones(mix);
    for (size_t i = 0; i < mix.size() * zones; ++i) {
      nodes.push_back(offerings_.nodes_in_zone(mix[i / zones], firsts[i / zones], i % zones));
    }
  }
  Assessment assessment{.shortfall = static_cast<double>(missing_zones(mix, nodes))};
  for (const CapacityConstraint& constraint : constraints_) {
    const double lack = 1 - left_after(constraint.loss, constraint.supply, mix, nodes);
    if (lack > kRounding) assessment.shortfall += lack;
    if (constraint.likely_supply.empty() || assessment.shortfall > 0) continue;
    assessment.risk += std::exp((1 - left_after(constraint.loss, constraint.likely_supply, mix, nodes)) / kRiskScale);
  }
  return assessment;
}

bool CapacityConstraints::may_be_feasible(const PoolMix& mix) const {
  return std::ranges::all_of(constraints_, [&](const CapacityConstraint& constraint) {
    return left_after(Loss::kNone, constraint.supply, mix, {}) >= constraint.needs - kRounding &&
           left_after(constraint.loss, constraint.supply, mix, {}) >= 1 - kRounding;
  });
}

}  // namespace stowage::planner
