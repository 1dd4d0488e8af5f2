#include "planner/offerings.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <set>

#include "base/format.h"
#include "model/machine_rules.h"
#include "model/well_known.h"
#include "planner/hardware.h"

namespace stowage::planner {
namespace {

// With a machine type and a suffix, this stays within GKE's 40 characters.
constexpr size_t kRoleInName = 12;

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

std::string name_of_pool(const PoolConstraints& role, const PoolOffering& offer) {
  if (!role.pool_name.empty()) return role.pool_name.str();
  std::string_view purpose;
  if (!role.labels.empty()) {
    const Label& label = *role.labels.begin();
    const std::string_view key = label.key.view();
    purpose = label.value.empty() || label.value == known::kTrue ? key.substr(key.rfind('/') + 1) : label.value.view();
  }
  const std::string_view zone = role.zone.view();
  return as_name(fmt::format("{}-{}{}{}{}", purpose.substr(0, kRoleInName), offer.machine->name,
                             offer.spot ? "-spot" : "", zone.empty() ? "" : "-", zone.substr(zone.rfind('-') + 1)));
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

bool suits_role(const ClusterEnvironment& environment, const PoolConstraints& role, const MachineType& machine,
                bool spot) {
  if (!spot && Node{.meta = {.labels = role.labels}}.is_spot()) return false;
  const Symbol name = role.labels.get(kComputeClassLabel);
  return std::ranges::all_of(environment.compute_classes, [&](const ProvisioningPolicy& one) {
    return one.meta.name != name || is_in_compute_class(one, machine, spot);
  });
}

}  // namespace

Offerings::Offerings(const ClusterEnvironment& environment, std::vector<PoolConstraints> roles, const Options& options)
    : environment_(environment), roles_(std::move(roles)), options_(options) {
  MachineLimits limits = options.limits;
  limits.cloud = environment.cloud;
  bool has_spot = false;
  for (const MachineType& machine : machine_types()) {
    if (!limits.allows(machine)) continue;
    ++machines_;
    for (size_t role = 0; role < roles_.size(); ++role) {
      for (const bool spot : {false, true}) {
        const std::optional<double> price = options.prices.price_of(machine, spot);
        if (!price || (spot && !options.spot) || !suits_role(environment, roles_[role], machine, spot)) continue;
        offers.push_back({&machine, spot, role, *price});
        has_spot = has_spot || spot;
      }
    }
  }
  const std::string_view cloud = environment.cloud == CloudKind::kGke ? "GKE" : "EKS";
  if (offers.empty()) {
    throw InputError({.message = fmt::format("the limits leave no machine type of {}", cloud),
                      .fix = "widen --families, --exclude or --arch, or choose the other --cloud"});
  }
  if (options.spot && !has_spot) {
    throw InputError({.message = fmt::format("--spot: the catalogue has no spot price for these machines of {}", cloud),
                      .fix = "give yours with --prices FILE, in the columns `type` and `spot`"});
  }
}

double Offerings::cost(const PoolMix& pool_mix) const {
  double cost = 0;
  for (const PoolSize& pool_size : pool_mix) cost += pool_size.nodes * offers[pool_size.offer].price;
  return cost;
}

bool Offerings::can_name(const PoolMix& pool_mix) const {
  for (size_t i = 0; i < pool_mix.size(); ++i) {
    const Symbol name = role_of(pool_mix[i].offer).pool_name;
    for (size_t j = 0; j < i; ++j) {
      if (!name.empty() && role_of(pool_mix[j].offer).pool_name == name) return false;
    }
  }
  return true;
}

bool Offerings::is_within_totals(const PoolMix& pool_mix) const {
  const auto total = [&](auto of_machine) {
    int64_t sum = 0;
    for (const PoolSize& pool_size : pool_mix)
      sum += int64_t{pool_size.nodes} * of_machine(*offers[pool_size.offer].machine);
    return sum;
  };
  const auto has_room_for = [&](const nodepools::GpuLimit& card) {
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
         std::ranges::all_of(most.gpu_total, has_room_for);
}

std::vector<size_t> Offerings::first_zones(const PoolMix& pool_mix) const {
  std::vector<size_t> firsts;
  size_t next = 0;
  for (const PoolSize& pool_size : pool_mix) {
    firsts.push_back(next);
    if (role_of(pool_size.offer).zone.empty())
      next = (next + static_cast<size_t>(pool_size.nodes)) % environment_.zones.size();
  }
  return firsts;
}

int Offerings::nodes_in_zone(const PoolSize& pool_size, size_t first_zone, size_t zone) const {
  if (const Symbol only = role_of(pool_size.offer).zone; !only.empty())
    return only == environment_.zones[zone] ? pool_size.nodes : 0;
  const size_t zones = environment_.zones.size();
  const auto nodes = static_cast<size_t>(pool_size.nodes);
  return static_cast<int>(nodes / zones + ((zone + zones - first_zone) % zones < nodes % zones ? 1 : 0));
}

void Offerings::set_machine(NodePool& pool, const MachineType& machine, bool spot) const {
  pool.spec.machine_type = Symbol(machine.name);
  pool.spec.spot = spot;
  pool.spec.price_per_hour = options_.prices.own_price(machine, spot);
  pool.spec.labels.set_all(ec2_labels(machine, spot, environment_.machine_keys));
}

NodePool Offerings::pool_of(size_t offer, size_t first_zone) const {
  const PoolConstraints& role = role_of(offer);
  NodePool pool{.meta = {.name = Symbol(name_of_pool(role, offers[offer]))}, .spec = environment_.every_pool};
  pool.spec.labels = role.labels;
  set_machine(pool, *offers[offer].machine, offers[offer].spot);
  pool.spec.taints = role.taints;
  pool.spec.zones = environment_.zones;
  std::vector<Symbol>& zones = pool.spec.zones;
  std::rotate(zones.begin(), zones.begin() + static_cast<ptrdiff_t>(first_zone), zones.end());
  if (!role.zone.empty()) pool.spec.zones = {role.zone};
  return pool;
}

std::vector<NodePool> Offerings::pools_of(const PoolMix& pool_mix, std::span<const int> most) const {
  const std::vector<size_t> firsts = first_zones(pool_mix);
  std::vector<NodePool> pools;
  std::vector<NodePool> stand_ins;
  for (size_t i = 0; i < pool_mix.size(); ++i) {
    NodePool pool = pool_of(pool_mix[i].offer, firsts[i]);
    const PoolOffering& offer = offers[pool_mix[i].offer];
    const PoolConstraints& role = roles_[offer.role];
    if (options_.survive.spot && offer.spot && role.pool_name.empty() &&
        !Node{.meta = {.labels = role.labels}}.is_spot()) {
      NodePool& stand_in = stand_ins.emplace_back(pool);
      stand_in.meta.name = Symbol(name_of_pool(role, {.machine = offer.machine}));
      set_machine(stand_in, *offer.machine, false);
      set_sizes(stand_in.spec, 0, most[i]);
    }
    set_sizes(pool.spec, pool_mix[i].nodes, most[i]);
    pools.push_back(std::move(pool));
  }
  pools.insert(pools.end(), stand_ins.begin(), stand_ins.end());
  make_names_unique(pools);
  return pools;
}

}  // namespace stowage::planner
