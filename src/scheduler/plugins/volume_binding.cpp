#include "scheduler/plugins/volume_binding.h"

#include <algorithm>

#include "base/check.h"
#include "base/format.h"
#include "model/version_changes.h"
#include "model/well_known.h"

namespace stowage::scheduler {
namespace {

bool volume_reaches(const PersistentVolume& volume, const Node& node) {
  return !volume.node_affinity || volume.node_affinity->matches(node.meta.name, node.meta.labels);
}

bool is_for_one_node(const PersistentVolume* volume) {
  return volume->node_affinity && std::ranges::any_of(volume->node_affinity->terms, [](const NodeSelectorTerm& term) {
           return !term.fields.empty() || std::ranges::count(term.expressions, known::kHostname, &Requirement::key) > 0;
         });
}

bool has_provisioner(const StorageClass& storage_class) {
  return !storage_class.provisioner.empty() && storage_class.provisioner != "kubernetes.io/no-provisioner";
}

bool can_provision_on(const StorageClass& storage_class, const Node& node) {
  if (!has_provisioner(storage_class)) return false;
  const std::optional<NodeSelector>& allowed = storage_class.allowed_topologies;
  return !allowed || allowed->terms.empty() || allowed->matches(node.meta.name, node.meta.labels);
}

// Each claim is checked alone, and only for a driver that asks for it: hasEnoughCapacity.
std::optional<std::vector<const LabelSelector*>> topologies_with_capacity(const Cluster& cluster,
                                                                          const PersistentVolumeClaim& claim,
                                                                          const StorageClass& storage_class) {
  const auto* driver = cluster.get<CsiDriver>({}, storage_class.provisioner);
  if (driver == nullptr || !driver->storage_capacity) return std::nullopt;
  // A driver's manifest comes without the capacities that the driver will publish once it runs.
  if (driver->meta.uid.empty() && cluster.all<CsiStorageCapacity>().empty()) return std::nullopt;
  std::vector<const LabelSelector*> topologies;
  cluster.all<CsiStorageCapacity>().for_each([&](Id<CsiStorageCapacity>, const CsiStorageCapacity& capacity) {
    if (capacity.storage_class == storage_class.meta.name && capacity.node_topology &&
        capacity.has_room_for(claim.spec.storage)) {
      topologies.push_back(&*capacity.node_topology);
    }
  });
  return topologies;
}

}  // namespace

bool VolumeBinding::WaitingClaim::has_capacity_on(const Node& node) const {
  const auto reaches = [&](const LabelSelector* topology) { return topology->matches(node.meta.labels); };
  return !topologies_with_capacity || std::ranges::any_of(*topologies_with_capacity, reaches);
}

VolumeBinding::VolumeBinding(const PreFilterInput& input) : cluster_(input.cluster) {
  for (const Volume& volume : input.pod.cls->volumes) {
    if (volume.type == Volume::Type::kClaim || volume.type == Volume::Type::kEphemeral) add_claim(input.pod, volume);
    if (!prefilter_status_.empty()) return;
  }
  if (has_unbound_immediate_) prefilter_status_ = "pod has unbound immediate PersistentVolumeClaims";
  std::stable_sort(waiting_.begin(), waiting_.end(), [&](const WaitingClaim& a, const WaitingClaim& b) {
    return cluster_[a.id].spec.storage < cluster_[b.id].spec.storage;
  });
}

void VolumeBinding::add_claim(const Pod& pod, const Volume& volume) {
  const Symbol name = claim_name(pod, volume);
  const auto id = cluster_.find<PersistentVolumeClaim>(pod.ns(), name);
  if (!id) {
    prefilter_status_ =
        volume.type == Volume::Type::kEphemeral
            ? fmt::format("waiting for ephemeral volume controller to create the persistentvolumeclaim \"{}\"", name)
            : fmt::format("persistentvolumeclaim \"{}\" not found", name);
    return;
  }
  const PersistentVolumeClaim& claim = cluster_[id];
  const auto* storage_class = cluster_.get<StorageClass>({}, claim.spec.storage_class.value_or(Symbol{}));
  if (claim.phase == PersistentVolumeClaim::Phase::kLost) {
    prefilter_status_ = fmt::format(R"(persistentvolumeclaim "{}" bound to non-existent persistentvolume "{}")", name,
                                    claim.spec.volume_name);
  } else if (claim.meta.deleted != kNever) {
    prefilter_status_ = fmt::format("persistentvolumeclaim \"{}\" is being deleted", name);
  } else if (claim.phase == PersistentVolumeClaim::Phase::kBound) {
    // VolumeZone is the one to report a volume that is missing.
    if (const auto* bound = cluster_.get<PersistentVolume>({}, claim.spec.volume_name)) bound_.push_back(bound);
  } else if (storage_class != nullptr && storage_class->wait_for_consumer && claim.spec.volume_name.empty()) {
    const bool seen = std::ranges::any_of(waiting_, [&](const WaitingClaim& w) { return w.id == id; });
    if (!seen)
      waiting_.push_back(
          {id, storage_class, volumes_for(claim), topologies_with_capacity(cluster_, claim, *storage_class)});
  } else {
    has_unbound_immediate_ = true;
  }
}

std::vector<Id<PersistentVolume>> VolumeBinding::volumes_for(const PersistentVolumeClaim& claim) const {
  const auto serves = [&](Id<PersistentVolume> id) {
    return cluster_[id].meta.deleted == kNever && satisfies(cluster_[id], claim.spec);
  };
  const VolumeIndex::Volumes& reserved = cluster_.volume_index().of_claim(claim.meta.ns, claim.meta.name);
  if (const auto own = std::find_if(reserved.rbegin(), reserved.rend(), serves); own != reserved.rend()) return {*own};
  std::vector<Id<PersistentVolume>> free;
  for (const Id<PersistentVolume> id : cluster_.volume_index().unclaimed()) {
    if (cluster_[id].phase == PersistentVolume::Phase::kAvailable && serves(id)) free.push_back(id);
  }
  std::stable_sort(free.begin(), free.end(), [&](auto a, auto b) { return cluster_[a].storage < cluster_[b].storage; });
  return free;
}

bool VolumeBinding::reads_only_node() const {
  return std::ranges::none_of(bound_, is_for_one_node) && std::ranges::all_of(waiting_, [&](const WaitingClaim& claim) {
           return has_provisioner(*claim.storage_class) && claim.volumes.empty() && !claim.topologies_with_capacity &&
                  cluster_[claim.id].selected_node.empty();
         });
}

std::pair<std::vector<NodeSelector>, std::vector<NodeSelector>> VolumeBinding::cache_key() const {
  decltype(cache_key()) key;
  for (const PersistentVolume* volume : bound_) {
    if (volume->node_affinity) key.first.push_back(*volume->node_affinity);
  }
  for (const WaitingClaim& claim : waiting_) {
    if (const auto& allowed = claim.storage_class->allowed_topologies) key.second.push_back(*allowed);
  }
  return key;
}

FilterStatus VolumeBinding::filter(const Node& node, const NodeInfo& /*node_info*/) const {
  // The usual case, which needs no list of choices.
  const auto gets_a_new_disk = [&](const WaitingClaim& claim) {
    return cluster_[claim.id].selected_node.empty() && can_provision_on(*claim.storage_class, node) &&
           claim.has_capacity_on(node);
  };
  const bool fits = unreachable_volume(node) == nullptr &&
                    (std::ranges::all_of(waiting_, gets_a_new_disk) || attempt(node).failed == nullptr);
  return reject_if(!fits, FilterStatus::kVolumeBinding);
}

const PersistentVolume* VolumeBinding::unreachable_volume(const Node& node) const {
  for (const PersistentVolume* volume : bound_) {
    if (!volume_reaches(*volume, node)) return volume;
  }
  return nullptr;
}

const PersistentVolumeClaim* VolumeBinding::claim_without_capacity(const Node& node) const {
  const Attempt made = attempt(node);
  return made.lacks_capacity ? &cluster_[made.failed->id] : nullptr;
}

VolumeBinding::Attempt VolumeBinding::attempt(const Node& node) const {
  std::vector<Choice> choices;
  for (const WaitingClaim& claim : waiting_) {
    const Symbol selected_node = cluster_[claim.id].selected_node;
    if (!selected_node.empty() && selected_node != node.meta.name) return {.failed = &claim};
    const auto usable = std::ranges::find_if(claim.volumes, [&](Id<PersistentVolume> volume) {
      return volume_reaches(cluster_[volume], node) &&
             std::ranges::none_of(choices, [&](const Choice& made) { return made.volume == volume; });
    });
    if (selected_node.empty() && usable != claim.volumes.end()) {
      choices.push_back({claim.id, *usable});
      continue;
    }
    if (!can_provision_on(*claim.storage_class, node)) return {.failed = &claim};
    if (!claim.has_capacity_on(node)) return {.failed = &claim, .lacks_capacity = true};
    choices.push_back({claim.id, {}});
  }
  return {std::move(choices)};
}

std::vector<std::string> VolumeBinding::reasons(FilterStatus status, const Node& node,
                                                const NodeInfo& /*node_info*/) const {
  if (status != FilterStatus::kVolumeBinding) return {};
  std::vector<std::string> found;
  if (unreachable_volume(node) != nullptr) {
    found.emplace_back(cluster_.kubernetes_version().has(changes::kVolumeAffinityReworded)
                           ? "node(s) didn't match PersistentVolume's node affinity"
                           : "node(s) had volume node affinity conflict");
  }
  if (const Attempt made = attempt(node); made.failed != nullptr) {
    found.emplace_back(made.lacks_capacity ? "node(s) did not have enough free storage"
                                           : "node(s) didn't find available persistent volumes to bind");
  }
  return found;
}

void VolumeBinding::Reserver::assume_pod_volumes(const Cluster& cluster, const SchedulerProfiles& profiles, PodId id,
                                                 NodeId node) {
  STOWAGE_CHECK(bindings_.empty());
  const SchedulerProfile& profile = profiles.of(cluster[id].spec().scheduler_name);
  if (!profile.runs(kPlugin)) return;
  pod_ = id;
  const Attempt made = VolumeBinding({cluster, profile, cluster[id]}).attempt(cluster[node]);
  for (const auto& [claim, volume] : made.choices) {
    const bool is_requested = volume ? !cluster[volume].claim_name.empty() : !cluster[claim].selected_node.empty();
    if (!is_requested) bindings_.push_back({claim, volume, node});
  }
}

}  // namespace stowage::scheduler
