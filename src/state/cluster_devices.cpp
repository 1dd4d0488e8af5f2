#include <algorithm>

#include "state/cluster.h"
#include "state/device_index.h"
#include "state/resource_claims.h"

// The members of Cluster that keep claims in step with their pods.
namespace stowage {
namespace {

// The node on which a pod holds its devices, also while that node is absent.
Symbol node_holding_devices(const PodIndexedFields& pod) { return pod.is_finished() ? Symbol{} : pod.node_name; }

}  // namespace

// Outside a what-if only an assumed pod's claims are Stowage's to change here. The rest is the ResourceClaim
// controller's work.
void Cluster::pod_with_claims_changed(PodId id, const PodIndexedFields& before, const PodIndexedFields& after) {
  const Pod& pod = pods()[id];
  const Symbol from = node_holding_devices(before);
  const Symbol to = node_holding_devices(after);
  // A what-if that is being undone has its own record of the claims.
  if (from != to && (journal_.is_recording() || !journal_.is_open())) {
    if (!from.empty() && (journal_.is_open() || before.assumed)) {
      for (const PodResourceClaim& entry : pod.spec().resource_claims) {
        if (const ResourceClaimId claim = claim_of(*this, pod, entry))
          unreserve_claim(*this, claim, pod, !journal_.is_open());
      }
    }
    if (!to.empty() && (journal_.is_open() || after.assumed)) reserve_claims(*this, pod);
  }
  mark_particular_claims(id, {});
}

void Cluster::mark_particular_claims(PodId id, ObjectKinds::AnyId leaving) {
  if (!id) return;
  const Pod& pod = pods()[id];
  const auto is_particular = [&](const PodResourceClaim& entry) {
    const ResourceClaimId own = entry.is_template ? claim_of(*this, pod, entry) : ResourceClaimId{};
    if (!own || leaving == ObjectKinds::AnyId(own)) return false;
    const ResourceClaim& claim = (*this)[own];
    if (claim.allocation || claim.meta.deleted != kNever) return true;
    const auto source = find<ResourceClaimTemplate>(pod.ns(), entry.source);
    if (!source || leaving == ObjectKinds::AnyId(source)) return true;
    return (*this)[source].spec != claim.spec && *(*this)[source].spec != *claim.spec;
  };
  table<Pod>().edit(id).has_particular_claims = std::ranges::any_of(pod.spec().resource_claims, is_particular);
}

void Cluster::observe_devices_of(NodeId node) {
  if (!node || journal_.is_open()) return;
  const Node& row = nodes()[node];
  const DeviceOffers offers = device_index_->offers_to(row.meta.name, {});
  // The catalogue's own GPUs show nothing.
  const auto is_seen = [](const DeviceOffer& offer) { return offer.is_local() && offer.set->resource.empty(); };
  if (std::ranges::none_of(offers, is_seen)) return;
  std::map<Symbol, std::vector<Device>> by_driver;
  for (const DeviceOffer& offer : offers) {
    if (!is_seen(offer)) continue;
    std::vector<Device>& devices = by_driver[offer.set->driver];
    Device device{offer.device->name, offer.device->attributes, {}, offer.device->is_unmodelled};
    // A new node has one pool for each driver, so the names of several must not clash.
    if (std::ranges::count(devices, device.name, &Device::name) > 0)
      device.name = Symbol(device.name.str() + "-" + std::to_string(devices.size()));
    devices.push_back(std::move(device));
  }
  catalogue_.observe_devices(row, device_sets_of(std::move(by_driver)));
}

void Cluster::device_object_changed(const ObjectChange& change) {
  const bool is_removed = change.type == Change::kRemoved;
  const auto mark_owner = [&](const ResourceClaim& claim) {
    if (claim.owner.pod.empty()) return;
    mark_particular_claims(find<Pod>(claim.meta.ns, claim.owner.pod), is_removed ? change.id : ObjectKinds::AnyId());
  };
  std::array<Symbol, 2> changed_nodes;
  if (const auto slice = change.as<ResourceSlice>()) {
    changed_nodes = device_index_->update(slice, is_removed ? nullptr : &(*this)[slice]);
    if (!is_removed) observe_devices_of(find_node((*this)[slice].node_name));
  } else if (const ResourceClaimId claim = change.as<ResourceClaim>()) {
    changed_nodes = device_index_->update(claim, is_removed ? nullptr : &(*this)[claim]);
    mark_owner((*this)[claim]);
  } else {
    device_index_->outdate_refusals();
    if (const auto source = change.as<ResourceClaimTemplate>(); source && !pods().empty()) {
      all<ResourceClaim>().for_each([&](ResourceClaimId, const ResourceClaim& made) {
        if (made.meta.ns == (*this)[source].meta.ns) mark_owner(made);
      });
    }
  }
  for (const Symbol name : changed_nodes) {
    if (!name.empty()) node_info_changed(find_node(name));
  }
}

}  // namespace stowage
