#include "state/resource_claims.h"

#include <algorithm>

#include "base/format.h"
#include "base/random.h"
#include "model/gpu_devices.h"
#include "state/device_allocator.h"

namespace stowage {
namespace {

std::string uid_if_any(const Pod& pod) { return pod.origin ? pod.origin->uid : ""; }

// As generateName would make it, but the same in every run.
template <class Row>
Symbol unused_generated_name(const Cluster& cluster, Symbol ns, std::string prefix) {
  constexpr size_t kMaxPrefix = 58;
  uint64_t bits = stable_hash(prefix);
  prefix.resize(std::min(prefix.size(), kMaxPrefix));
  std::string name;
  do {
    name = prefix;
    append_name_suffix(name, bits = stable_mix(bits + 1), 5);
  } while (cluster.find<Row>(ns, name));
  return Symbol(name);
}

}  // namespace

ResourceClaimId claim_of(const Cluster& cluster, const Pod& pod, const PodResourceClaim& entry) {
  return entry.is_template ? cluster.device_index().claim_made_for(pod, entry.name)
                           : cluster.find<ResourceClaim>(pod.ns(), entry.source);
}

const ResourceClaim::Consumer* reservation_of(const ResourceClaim& claim, const Pod& pod) {
  const auto found = std::ranges::find_if(claim.reserved_for, [&](const ResourceClaim::Consumer& consumer) {
    return consumer.is_pod && consumer.name == pod.name && may_be_uid_of(pod, consumer.uid);
  });
  return found != claim.reserved_for.end() ? &*found : nullptr;
}

bool awaits_own_claim(const Cluster& cluster, const Pod& pod) {
  return std::ranges::any_of(pod.spec().resource_claims, [&](const PodResourceClaim& entry) {
    return entry.is_template && !claim_of(cluster, pod, entry) &&
           cluster.get<ResourceClaimTemplate>(pod.ns(), entry.source) != nullptr;
  });
}

void make_own_claims(Cluster& cluster, const Pod& pod) {
  for (const PodResourceClaim& entry : pod.spec().resource_claims) {
    if (!entry.is_template || claim_of(cluster, pod, entry)) continue;
    const auto* source = cluster.get<ResourceClaimTemplate>(pod.ns(), entry.source);
    if (source == nullptr) continue;
    const Symbol name =
        unused_generated_name<ResourceClaim>(cluster, pod.ns(), fmt::format("{}-{}-", pod.name, entry.name));
    cluster.put(ResourceClaim{
        .meta = {.name = name, .ns = pod.ns(), .labels = source->labels, .annotations = source->annotations},
        .spec = source->spec,
        .owner = {Symbol(pod.name), uid_if_any(pod), entry.name}});
  }
}

void reserve_claims(Cluster& cluster, const Pod& pod) {
  if (!pod.node) return;
  // In a real cluster only its controller makes claims.
  if (!cluster.is_shared() || cluster.is_in_what_if()) make_own_claims(cluster, pod);
  const PodClaims resolved(cluster, pod, PodClaims::OwnClaims::kStored);
  ClaimsToAllocate wanted;
  for (const ResolvedClaim& claim : resolved.claims) {
    if (claim.id && !cluster[claim.id].allocation) wanted.push_back(&claim);
  }
  DeviceOffers offers = cluster.device_index().offers_to(pod.node_name, cluster[pod.node].meta.labels);
  take_as_resources(cluster.node_info(pod.node).requested, offers);
  const DeviceChoice choice = choose_devices(wanted, offers, resolved.is_live);
  for (const ResolvedClaim& claim : resolved.claims) {
    const ResourceClaim* stored = cluster.get(claim.id);
    if (stored == nullptr || (stored->allocation ? reservation_of(*stored, pod) != nullptr : !choice.is_found))
      continue;
    cluster.update(claim.id, [&](ResourceClaim& row) {
      if (!row.allocation)
        row.allocation = std::make_shared<const DeviceAllocation>(choice.allocation_for(claim, offers, pod.node_name));
      if (reservation_of(row, pod) == nullptr)
        row.reserved_for.push_back({.name = Symbol(pod.name), .uid = uid_if_any(pod), .is_assumed = true});
    });
  }
}

void unreserve_claim(Cluster& cluster, ResourceClaimId id, const Pod& pod, bool only_assumed) {
  const ResourceClaim::Consumer* consumer = reservation_of(cluster[id], pod);
  if (consumer == nullptr || (only_assumed && !consumer->is_assumed)) return;
  cluster.update(id, [&](ResourceClaim& claim) {
    claim.reserved_for.erase(claim.reserved_for.begin() + (consumer - claim.reserved_for.data()));
    if (claim.reserved_for.empty() && claim.allocation && (!only_assumed || claim.allocation->is_assumed))
      claim.allocation = nullptr;
  });
}

std::vector<ResourceClaimId> claims_to_deallocate(const Cluster& cluster, const Pod& pod) {
  std::vector<ResourceClaimId> unused;
  if (pod.has_node()) return unused;
  for (const PodResourceClaim& entry : pod.spec().resource_claims) {
    const ResourceClaimId id = claim_of(cluster, pod, entry);
    if (!id || !cluster[id].allocation || !cluster[id].allocation->node_selector) continue;
    if (cluster[id].reserved_for.size() == (reservation_of(cluster[id], pod) != nullptr ? 1U : 0U))
      unused.push_back(id);
  }
  return unused;
}

std::shared_ptr<const NodeDevices> devices_of_new_node(const Cluster& cluster, const Node& sample) {
  if (cluster.all<DeviceClass>().empty()) return nullptr;
  const Catalogue& catalogue = cluster.catalogue();
  const MachineType* machine = catalogue.find(sample.instance_type().view());
  std::shared_ptr<const NodeDevices> devices =
      machine != nullptr && machine->stated ? machine->stated->devices : nullptr;
  if (!devices) devices = catalogue.devices_seen(sample, true);
  if (!devices && !cluster.is_shared()) devices = catalogue.devices_seen(sample, false);
  if (!devices && !cluster.is_shared()) devices = gpu_devices(machine, sample.meta.labels, sample.allocatable);
  return devices && !devices->empty() ? devices : nullptr;
}

int64_t pods_served_by_devices(const Cluster& cluster, const Node& sample, const Pod& pod, int64_t most) {
  if (!pod.spec().has_resource_claims()) return most;
  const PodClaims resolved(cluster, pod);
  if (!resolved.problem.empty()) return 0;
  const std::shared_ptr<const NodeDevices> devices = devices_of_new_node(cluster, sample);
  DeviceOffers offers = cluster.device_index().offers_to_new_node(devices.get(), sample.meta.labels);
  ClaimsToAllocate wanted;
  for (const ResolvedClaim& claim : resolved.claims) {
    const DeviceAllocation* allocation = claim.id ? cluster[claim.id].allocation.get() : nullptr;
    if (allocation == nullptr) wanted.push_back(&claim);
    if (allocation != nullptr && !allocation->reaches({}, sample.meta.labels)) return 0;
  }
  for (int64_t served = 0; served < most; ++served) {
    const DeviceChoice choice = choose_devices(wanted, offers, resolved.is_live);
    if (!choice.is_found) return served;
    if (std::ranges::all_of(choice.picks, [](const auto& pick) { return pick.request->admin_access; })) break;
    choice.mark_taken(offers);
    // The further pods share the named claims.
    wanted.erase(std::remove_if(wanted.begin(), wanted.end(), std::mem_fn(&ResolvedClaim::is_named)), wanted.end());
  }
  return most;
}

void publish_devices(Cluster& cluster, NodeId node) {
  if (cluster.all<DeviceClass>().empty()) return;
  const Symbol name = cluster[node].meta.name;
  if (!cluster.device_index().slices_on(name).empty()) return;
  const auto devices = devices_of_new_node(cluster, cluster[node]);
  if (!devices) return;
  for (const DeviceSet& set : *devices) {
    const Symbol slice = unused_generated_name<ResourceSlice>(cluster, {}, fmt::format("{}-{}-", name, set.driver));
    cluster.put(ResourceSlice{.meta = {.name = slice}, .set = set, .pool = name, .node_name = name});
  }
}

}  // namespace stowage
