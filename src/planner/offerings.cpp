#include "planner/offerings.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <set>

#include "base/check.h"
#include "base/format.h"
#include "model/machine_rules.h"
#include "model/node.h"
#include "model/provisioning_policy.h"
#include "model/well_known.h"

namespace stowage::planner {
namespace {

// Gives Karpenter's labels of a machine their true values, which a plan must not make up. A key that does not apply is
// left out.
Labels ec2_labels(const MachineType& machine, bool spot, std::span<const Symbol> keys) {
  Labels labels;
  if (keys.empty()) return labels;
  Labels every_label = karpenter_machine_labels(machine, kKarpenterPrefix);
  every_label.set_all(karpenter_machine_labels(machine, kAutoModePrefix));
  every_label.set(kCapacityTypeLabel, Symbol(spot ? "spot" : "on-demand"));
  for (const Label& label : every_label) {
    if (std::ranges::count(keys, label.key) > 0) labels.set(label.key, label.value);
  }
  return labels;
}

bool is_in_compute_class(const ProvisioningPolicy& compute_class, const MachineType& machine, bool spot) {
  const PoolSpec spec{.spot = spot};
  const Node node{.meta = {.labels = cloud_labels(machine, {}, spec, {})},
                  .capacity = machine_resources(machine, spec).capacity};
  return std::ranges::any_of(compute_class.rules, [&](const NodeTemplateRule& rule) {
    // A priority that names pools says nothing of their machines.
    return !rule.pools.empty() || rule.describes(node, &machine);
  });
}

// With a machine type and a suffix, this stays within GKE's 40 characters.
constexpr size_t kMaxPurposeInName = 12;

std::string as_name(std::string_view text) {
  std::string name;
  for (const char c : text) {
    if (absl::ascii_isalnum(c) && (!name.empty() || absl::ascii_isalpha(c))) {
      name += absl::ascii_tolower(c);
    } else if (!name.empty() && name.back() != '-') {
      name += '-';
    }
  }
  return name;
}

std::string name_of_pool(const PoolRequirements& requirements, const PoolOffering& offering) {
  if (!requirements.pool_name.empty()) return requirements.pool_name.str();
  std::string_view purpose;
  if (!requirements.labels.empty()) {
    const Label& label = *requirements.labels.begin();
    const std::string_view key = label.key.view();
    purpose = label.value.empty() || label.value == known::kTrue ? key.substr(key.rfind('/') + 1) : label.value.view();
  }
  const std::string_view zone = requirements.zone.view();
  return as_name(fmt::format("{}-{}{}{}{}", purpose.substr(0, kMaxPurposeInName), offering.machine->name,
                             offering.spot ? "-spot" : "", zone.empty() ? "" : "-", zone.substr(zone.rfind('-') + 1)));
}

// In each zone where that can be said, else over all of them.
void set_sizes(PoolSpec& spec, int least, int most) {
  const int zones = static_cast<int>(spec.zones.size());
  if (least % zones == 0 && most % zones == 0) {
    spec.min_nodes = least / zones;
    spec.max_nodes = most / zones;
  } else {
    spec.total_min_nodes = least;
    spec.total_max_nodes = most;
  }
}

void make_names_unique(std::vector<NodePool>& pools) {
  std::set<Symbol> taken;
  for (NodePool& pool : pools) {
    const Symbol stem = pool.meta.name;
    for (int number = 2; !taken.insert(pool.meta.name).second; ++number) {
      pool.meta.name = Symbol(fmt::format("{}-{}", stem, number));
    }
  }
}

bool meets_requirements(const ClusterEnvironment& environment, const PoolRequirements& requirements,
                        const MachineType& machine, bool spot) {
  if (!spot && Node{.meta = {.labels = requirements.labels}}.is_spot()) return false;
  const Symbol name = requirements.labels.get(kComputeClassLabel);
  return std::ranges::all_of(environment.compute_classes, [&](const ProvisioningPolicy& one) {
    return one.meta.name != name || is_in_compute_class(one, machine, spot);
  });
}

}  // namespace

Offerings::Offerings(const ClusterEnvironment& environment, std::vector<PoolRequirements> requirement_sets,
                     const Options& options)
    : environment_(environment), requirement_sets_(std::move(requirement_sets)), options_(options) {
  MachineLimits limits = options.limits;
  limits.cloud = environment.cloud;
  bool has_spot = false;
  for (const MachineType& machine : machine_types()) {
    if (!limits.allows(machine)) continue;
    ++machines_;
    for (size_t requirements = 0; requirements < requirement_sets_.size(); ++requirements) {
      for (const bool spot : {false, true}) {
        const std::optional<double> price = options.prices.price_of(machine, spot);
        if (!price || (spot && !options.spot) ||
            !meets_requirements(environment, requirement_sets_[requirements], machine, spot))
          continue;
        all.push_back({&machine, spot, requirements, *price});
        has_spot = has_spot || spot;
      }
    }
  }
  const std::string_view cloud = environment.cloud == CloudKind::kGke ? "GKE" : "EKS";
  if (all.empty()) {
    throw InputError({.message = fmt::format("the limits leave no machine type of {}", cloud),
                      .fix = "widen --families, --exclude or --arch, or choose the other --cloud"});
  }
  if (options.spot && !has_spot) {
    throw InputError({.message = fmt::format("--spot: the catalogue has no spot price for these machines of {}", cloud),
                      .fix = "give yours with --prices FILE, in the columns `type` and `spot`"});
  }
}

double Offerings::cost(const PoolMix& mix) const {
  double cost = 0;
  for (const SizedPool& pool : mix) cost += pool.nodes * all[pool.offering].price;
  return cost;
}

bool Offerings::can_name(const PoolMix& mix) const {
  for (size_t i = 0; i < mix.size(); ++i) {
    const Symbol name = requirements_of(mix[i].offering).pool_name;
    for (size_t j = 0; j < i; ++j) {
      if (!name.empty() && requirements_of(mix[j].offering).pool_name == name) return false;
    }
  }
  return true;
}

bool Offerings::is_within_totals(const PoolMix& mix) const {
  const auto total = [&](auto of_machine) {
    int64_t sum = 0;
    for (const SizedPool& pool : mix) sum += int64_t{pool.nodes} * of_machine(*all[pool.offering].machine);
    return sum;
  };
  const auto is_within_limit = [&](const nodepools::GpuLimit& card) {
    const auto cards = [&](const MachineType& machine) {
      return machine.gpus > 0 && cloud_labels(machine, {}, {}, {}).get(kAcceleratorLabel) == card.type ? machine.gpus
                                                                                                       : 0;
    };
    return total(cards) <= card.limit.max;
  };
  const nodepools::AutoscalerOptions& most = options_.autoscaler;
  return (most.max_nodes_total == 0 || total([](const MachineType&) { return 1; }) <= most.max_nodes_total) &&
         total(std::mem_fn(&MachineType::cpus)) <= most.cores_total.max &&
         total(std::mem_fn(&MachineType::memory_mib)) <= most.memory_total_gib.max * 1024 &&
         std::ranges::all_of(most.gpu_total, is_within_limit);
}

std::vector<size_t> Offerings::first_zones(const PoolMix& mix) const {
  std::vector<size_t> firsts;
  size_t next = 0;
  for (const SizedPool& pool : mix) {
    firsts.push_back(next);
    if (requirements_of(pool.offering).zone.empty())
      next = (next + static_cast<size_t>(pool.nodes)) % environment_.zones.size();
  }
  return firsts;
}

int Offerings::nodes_in_zone(const SizedPool& pool, size_t first_zone, size_t zone) const {
  if (const Symbol only = requirements_of(pool.offering).zone; !only.empty())
    return only == environment_.zones[zone] ? pool.nodes : 0;
  const size_t zones = environment_.zones.size();
  const auto nodes = static_cast<size_t>(pool.nodes);
  return static_cast<int>(nodes / zones + ((zone + zones - first_zone) % zones < nodes % zones ? 1 : 0));
}

void Offerings::set_machine(NodePool& pool, const MachineType& machine, bool spot) const {
  pool.spec.machine_type = Symbol(machine.name);
  pool.spec.spot = spot;
  pool.spec.price_per_hour = options_.prices.own_price(machine, spot);
  pool.spec.labels.set_all(ec2_labels(machine, spot, environment_.machine_keys));
}

NodePool Offerings::pool_of(size_t offering, size_t first_zone) const {
  const PoolRequirements& requirements = requirements_of(offering);
  NodePool pool{.meta = {.name = Symbol(name_of_pool(requirements, all[offering]))}, .spec = environment_.every_pool};
  pool.spec.labels = requirements.labels;
  set_machine(pool, *all[offering].machine, all[offering].spot);
  pool.spec.taints = requirements.taints;
  pool.spec.zones = environment_.zones;
  std::vector<Symbol>& zones = pool.spec.zones;
  std::rotate(zones.begin(), zones.begin() + static_cast<ptrdiff_t>(first_zone), zones.end());
  if (!requirements.zone.empty()) pool.spec.zones = {requirements.zone};
  return pool;
}

std::vector<NodePool> Offerings::pools_of(const PoolMix& mix, std::span<const int> most) const {
  STOWAGE_CHECK(most.size() == mix.size());
  const std::vector<size_t> firsts = first_zones(mix);
  std::vector<NodePool> pools;
  std::vector<NodePool> stand_ins;
  for (size_t i = 0; i < mix.size(); ++i) {
    NodePool pool = pool_of(mix[i].offering, firsts[i]);
    const PoolOffering& offering = all[mix[i].offering];
    const PoolRequirements& requirements = requirement_sets_[offering.requirements];
    if (options_.survive.spot && offering.spot && requirements.pool_name.empty() &&
        !Node{.meta = {.labels = requirements.labels}}.is_spot()) {
      NodePool& stand_in = stand_ins.emplace_back(pool);
      stand_in.meta.name = Symbol(name_of_pool(requirements, {.machine = offering.machine}));
      set_machine(stand_in, *offering.machine, false);
      set_sizes(stand_in.spec, 0, most[i]);
    }
    set_sizes(pool.spec, mix[i].nodes, most[i]);
    pools.push_back(std::move(pool));
  }
  pools.insert(pools.end(), stand_ins.begin(), stand_ins.end());
  make_names_unique(pools);
  return pools;
}

}  // namespace stowage::planner
