#include "karpenter/scheduling/batch_devices.h"

#include <algorithm>

#include "model/well_known.h"
#include "state/resource_claims.h"

namespace stowage::karpenter {

const PodClaims& BatchDevices::claims_of(PodId pod) {
  return claims_.try_emplace(pod, state_.cluster, state_.cluster[pod]).first->second;
}

// A shared claim keeps its devices while a pod outside the batch uses it. Any other claim is allocated anew.
const DeviceAllocation* BatchDevices::lasting_allocation(const ResolvedClaim& claim) const {
  if (!claim.is_named) return nullptr;
  const ResourceClaim& stored = state_.cluster[claim.id];
  const auto stays = [&](const ResourceClaim::Consumer& consumer) {
    return std::ranges::find(pods_, state_.cluster.find<Pod>(claim.ns, consumer.name)) == pods_.end();
  };
  return std::ranges::any_of(stored.reserved_for, stays) ? stored.allocation.get() : nullptr;
}

bool BatchDevices::serve(DeviceOffers offers, std::span<const PodId> others, const Resources& requests, PodId pod) {
  if (!take_as_resources(requests, offers)) return false;
  const auto serve_pod = [&](PodId one) {
    if (!state_.cluster[one].spec().has_resource_claims()) return true;
    const PodClaims& resolved = claims_of(one);
    if (ignores_claims() || !resolved.problem.empty()) return false;
    ClaimsToAllocate wanted;
    for (const ResolvedClaim& claim : resolved.claims) {
      const auto first = first_users_.find(claim.id);
      if (first != first_users_.end() && first->second != one) {
        if (std::ranges::find(others, first->second) == others.end()) return false;
      } else if (lasting_allocation(claim) == nullptr) {
        wanted.push_back(&claim);
      }
    }
    const DeviceChoice choice = choose_devices(wanted, offers, false);
    choice.mark_taken(offers);
    return choice.is_found;
  };
  return std::ranges::all_of(others, serve_pod) && serve_pod(pod);
}

void BatchDevices::serve_daemons(const NodeClaimTemplate& source, const TypeSet& types, DeviceOffers& offers) const {
  std::vector<const PodClass*> served;
  for (const DaemonOverhead& overhead : source.overheads) {
    for (const DaemonPod& daemon : overhead.daemons) {
      if (!daemon.cls->spec->has_resource_claims() || !overhead.types.intersects(types) ||
          std::ranges::count(served, daemon.cls) > 0)
        continue;
      served.push_back(daemon.cls);
      const PodClaims resolved(state_.cluster, Pod{.cls = daemon.cls});
      choose_devices(resolved.all(), offers, false).mark_taken(offers);
    }
  }
}

const std::vector<BatchDevices::Supply>& BatchDevices::supplies_of(const NodeClaimTemplate& source) {
  const auto [entry, is_new] = supplies_.try_emplace(&source);
  std::vector<Supply>& supplies = entry->second;
  if (!is_new) return supplies;
  const InstanceTypes& all = *source.instance_types;
  Node sample{.provided_pool = source.name()};
  source.types.for_each([&](size_t type) {
    sample.meta.labels = all[type].labels;
    sample.allocatable = all[type].allocatable;
    const std::shared_ptr<const NodeDevices> devices = devices_of_new_node(state_.cluster, sample);
    auto supply = std::ranges::find(supplies, devices, &Supply::devices);
    if (supply == supplies.end()) supply = supplies.insert(supply, {devices, TypeSet(all.size())});
    supply->types.insert(type);
  });
  for (Supply& supply : supplies) {
    supply.offers = state_.cluster.device_index().offers_to_new_node(supply.devices.get(), source.pool->labels);
    serve_daemons(source, supply.types, supply.offers);
  }
  return supplies;
}

bool BatchDevices::fit_on(const StateNode& node, std::span<const PodId> others, Resources requests, PodId pod) {
  const Cluster& cluster = state_.cluster;
  for (const ResolvedClaim& claim : claims_of(pod).claims) {
    const DeviceAllocation* allocation = lasting_allocation(claim);
    if (allocation != nullptr && !allocation->reaches(node.name, *node.labels)) return false;
  }
  requests.add(cluster[pod].cls->requests.resources);
  if (node.node) {
    requests.add(cluster.node_info(node.node).requested);
    return serve(cluster.device_index().offers_to(node.name, *node.labels), others, requests, pod);
  }
  const std::optional<size_t> type =
      node.source != nullptr ? node.source->instance_types->find(node.labels->get(known::kInstanceType)) : std::nullopt;
  if (!type) return serve({}, others, requests, pod);
  return std::ranges::any_of(supplies_of(*node.source), [&](const Supply& supply) {
    return supply.types.contains(*type) && serve(supply.offers, others, requests, pod);
  });
}

void BatchDevices::keep_fitting(TypeSet& types, const PlannedNode& node, PodId pod) {
  for (const ResolvedClaim& claim : claims_of(pod).claims) {
    const DeviceAllocation* allocation = lasting_allocation(claim);
    if (allocation != nullptr && !allocation->node_name().empty()) return types.clear();
  }
  Resources requests = node.requests;
  requests.add(state_.cluster[pod].cls->requests.resources);
  for (const Supply& supply : supplies_of(*node.source)) {
    if (supply.types.intersects(types) && !serve(supply.offers, node.pods, requests, pod)) types -= supply.types;
  }
}

void BatchDevices::add_requirements(PodId pod, Requirements& requirements) {
  for (const ResolvedClaim& claim : claims_of(pod).claims) {
    const DeviceAllocation* allocation = lasting_allocation(claim);
    if (allocation != nullptr && allocation->node_selector && !allocation->node_selector->terms.empty())
      requirements.add(allocation->node_selector->terms.front().expressions);
  }
}

void BatchDevices::placed(PodId pod) {
  for (const ResolvedClaim& claim : claims_of(pod).claims) {
    if (claim.is_named && lasting_allocation(claim) == nullptr) first_users_.try_emplace(claim.id, pod);
  }
}

}  // namespace stowage::karpenter
