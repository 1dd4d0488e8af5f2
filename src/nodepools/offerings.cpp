#include "nodepools/offerings.h"

#include <algorithm>

#include "base/format.h"
#include "base/random.h"
#include "model/machine_limits.h"
#include "model/well_known.h"
#include "nodepools/node_group_builder.h"

namespace stowage::nodepools {
namespace {

// Pools that differ in any of this have different names.
std::string variant_fingerprint(const ResolvedRule& rule, const PoolSpec& spec) {
  std::string text = fmt::format("{} {} {} {} {} {}", rule.name, spec.labels.str(), spec.spot, spec.gpus,
                                 spec.max_pods.value_or(0), spec.disk_size.value_or(Quantity{}).value());
  for (const Taint& taint : spec.taints) text += " " + taint.str();
  for (const auto& [resource, amount] : spec.system_requests) text += fmt::format(" {}={}", resource, amount.milli());
  return text;
}

// "nap-e2-standard-4-x7k2", short enough for a label.
Symbol provisioned_pool_name(const ResolvedRule& rule, const MachineType& machine, const std::string& fingerprint) {
  constexpr size_t kMaxRuleName = 36;
  const Symbol stem = rule.is_karpenters() ? rule.provisioner() : rule.name;
  std::string name = fmt::format("{}-{}-", stem.view().substr(0, kMaxRuleName), machine.name);
  std::ranges::replace(name, '.', '-');
  append_name_suffix(name, stable_hash(fingerprint), 4);
  return Symbol(name);
}

bool may_serve(const ResolvedRule& rule, const PoolSpec& variant, const MachineType& machine) {
  if (machine.cloud != rule.cloud || !machine.on_demand_price) return false;
  if (variant.gpus > 0 && machine.family() != "n1") return false;
  const bool is_compute_class = rule.source != nullptr && !rule.is_karpenters();
  const bool names_type =
      std::ranges::find(rule.requirements, known::kInstanceType, &Requirement::key) != rule.requirements.end();
  return !is_compute_class || names_type || !is_shared_core(machine);
}

std::vector<Offering> list_offerings(const Cluster& cluster, const ResolvedRule& rule, const PoolSpec& variant,
                                     Symbol zone) {
  // The catalogue has no prices for attached cards. A T4's tells how much a node that is not needed wastes.
  constexpr double kAttachedCardPrice = 0.35;
  const std::string fingerprint = variant_fingerprint(rule, variant);
  std::vector<Offering> offerings;
  for (const MachineType& machine : machine_types()) {
    if (!may_serve(rule, variant, machine)) continue;
    NodePool pool{.meta = {.name = provisioned_pool_name(rule, machine, fingerprint)}, .spec = variant};
    pool.meta.annotations.set(kProvisionedBy, rule.provisioner());
    pool.meta.annotations.set(kProvisioningRule, rule.name);
    pool.spec.machine_type = Symbol(machine.name);
    pool.spec.zones = {zone};
    if (rule.is_karpenters())
      pool.spec.labels.set_all(karpenter_machine_labels(machine, rule.source->label_prefix.view()));
    build_node_groups(cluster, pool, {});
    if (rule.source != nullptr && !rule.describes(pool.groups.front().template_node, &machine)) continue;
    const double price = machine.price(variant.spot).value_or(*machine.on_demand_price);
    offerings.push_back({&machine, std::move(pool), price + variant.gpus * kAttachedCardPrice});
  }
  // The catalogue's order settles a tie.
  std::sort(offerings.begin(), offerings.end(), [](const Offering& a, const Offering& b) {
    return std::tie(a.price, a.machine) < std::tie(b.price, b.machine);
  });
  return offerings;
}

}  // namespace

bool Offering::admits(const PodSpec& pod) const {
  return pod.selects_node({}, node().meta.labels) && first_blocking_taint(node().taints, pod.tolerations) == nullptr;
}

int64_t how_many_fit(const Resources& requests, const Resources& free, int64_t most) {
  const auto bound_by = [&](int64_t wanted, int64_t offered) {
    if (wanted > 0) most = std::min(most, offered / wanted);
  };
  bound_by(requests.milli_cpu, free.milli_cpu);
  bound_by(requests.memory, free.memory);
  bound_by(requests.ephemeral_storage, free.ephemeral_storage);
  for (const Resources::Scalar& scalar : requests.scalars) bound_by(scalar.amount, free.get(scalar.name));
  return std::max<int64_t>(most, 0);
}

std::vector<Offering>& OfferingCache::offerings_for(const Cluster& cluster, const ResolvedRule& rule,
                                                    const PoolSpec& variant, Symbol zone) {
  const uint64_t version = rule.source != nullptr ? stable_hash(rule.source->meta.source.view()) : 0;
  const auto [entry, is_new] =
      offerings_by_key.try_emplace(fmt::format("{} {} {} {} {}", variant_fingerprint(rule, variant), zone,
                                               variant.provision_time.count(), static_cast<int>(rule.cloud), version));
  if (is_new) entry->second = list_offerings(cluster, rule, variant, zone);
  return entry->second;
}

Offering& OfferingCache::add_template(Cluster& cluster, Offering& offering) const {
  if (std::exchange(offering.generation, generation_) == generation_) return offering;
  offering.node_template = std::make_unique<NodeTemplate>(cluster, offering.pool.groups.front());
  offering.free = Resources::from(offering.node().allocatable);
  offering.free.add(offering.node_template->initial_pod_requests(), -1);
  offering.free_pods =
      offering.node().allocatable.get(known::kPods).value() - std::ssize(offering.node_template->initial_pods());
  return offering;
}

bool offers_some_machine(const Cluster& cluster, const ProvisioningPolicy& source) {
  return std::ranges::any_of(active_rules(cluster, {}), [&](const ResolvedRule& rule) {
    return rule.source == &source && !list_offerings(cluster, rule, rule.base, rule.base.zones.front()).empty();
  });
}

}  // namespace stowage::nodepools
