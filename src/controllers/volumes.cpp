#include "controllers/volumes.h"

#include <algorithm>

#include "base/format.h"
#include "controllers/events.h"
#include "model/uid.h"
#include "model/well_known.h"
#include "state/admission.h"

namespace stowage::controllers {
namespace {

enum class VolumeReach : uint8_t { kNode, kZone, kEverywhere };

// Nothing in a StorageClass says how far its volumes reach, so this goes by the provisioner's name.
VolumeReach reach_of(const StorageClass& storage, const ClaimSpec& claim) {
  const auto is_named = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(
        words, [&](std::string_view word) { return storage.provisioner.view().find(word) != std::string_view::npos; });
  };
  if (is_named({"local", "lvm", "hostpath"})) return VolumeReach::kNode;
  const bool is_shared = (claim.access_modes & kReadWriteMany) != 0;
  if (is_shared || is_named({"efs.", "nfs", "file", "smb", "ceph", "longhorn"})) return VolumeReach::kEverywhere;
  return VolumeReach::kZone;
}

// The label that a volume near this node requires, if the node has one.
std::optional<Label> place_label(const Node& node, VolumeReach reach) {
  const Labels& labels = node.meta.labels;
  const Symbol zone_key = labels.has(known::kZone) ? known::kZone : known::kBetaZone;
  const Symbol key = reach == VolumeReach::kNode ? known::kHostname : zone_key;
  if (reach == VolumeReach::kEverywhere || !labels.has(key)) return std::nullopt;
  return Label{key, labels.get(key)};
}

std::optional<Label> any_place(const Cluster& cluster, const StorageClass& storage, VolumeReach reach, Random& random) {
  std::set<std::pair<Symbol, Symbol>> places;
  const auto consider = [&](const Node& node) {
    if (storage.allowed_topologies && !storage.allowed_topologies->matches(node.meta.name, node.meta.labels)) return;
    if (const std::optional<Label> label = place_label(node, reach)) places.emplace(label->key, label->value);
  };
  cluster.nodes().for_each([&](NodeId, const Node& node) { consider(node); });
  if (places.empty() && reach == VolumeReach::kZone) {
    cluster.all<NodePool>().for_each([&](PoolId, const NodePool& pool) {
      for (const NodeGroup& group : pool.groups) consider(group.template_node);
    });
  }
  if (places.empty()) return std::nullopt;
  const auto drawn = std::next(places.begin(), static_cast<ptrdiff_t>(random.below(places.size())));
  return Label{drawn->first, drawn->second};
}

bool can_provision(const StorageClass& storage) {
  return !storage.provisioner.empty() && storage.provisioner != "kubernetes.io/no-provisioner";
}

// The volume that the class's provisioner would make for a claim: within reach of the claim's selected node, or
// without one, in a zone drawn from those that the class allows.
PersistentVolume provisioned_volume(const Cluster& cluster, const PersistentVolumeClaim& claim,
                                    const StorageClass& storage, Random& random) {
  Symbol name("pvc-" + uid_of("PersistentVolumeClaim", claim.meta));
  // A claim that is made anew within one instant has the uid of its forerunner, whose volume may be retained.
  while (cluster.find<PersistentVolume>({}, name)) {
    std::string longer = name.str();
    append_name_suffix(longer, random.next(), 1);
    name = Symbol(longer);
  }
  PersistentVolume volume{.meta = {.name = name},
                          .access_modes = claim.spec.access_modes,
                          .storage = claim.spec.storage,
                          .storage_class = storage.meta.name,
                          .block_mode = claim.spec.block_mode,
                          .driver = csi_driver_of(storage.provisioner),
                          .handle = name,
                          .delete_on_release = storage.delete_on_release,
                          .attributes_class = claim.spec.attributes_class};
  const VolumeReach reach = reach_of(storage, claim.spec);
  const Node* node = cluster.get(cluster.find_node(claim.selected_node));
  const std::optional<Label> place = node ? place_label(*node, reach) : any_place(cluster, storage, reach, random);
  volume.node_affinity = storage.allowed_topologies;
  if (place) volume.node_affinity = NodeSelector{{{.expressions = {{place->key, Operator::kIn, {place->value}}}}}};
  return volume;
}

// Does what the volume's driver would report: takes its size from the CSIStorageCapacity of its place, or gives it
// back.
void report_capacity(Cluster& cluster, const PersistentVolume& volume, Symbol selected_node, bool is_deleted) {
  if (cluster.all<CsiStorageCapacity>().empty()) return;
  const Node* node = cluster.get(cluster.find_node(selected_node));
  for (size_t slot = 0; node == nullptr && slot < cluster.nodes().slots(); ++slot) {
    const Node* other = cluster.get(cluster.nodes().id_at(slot));
    if (other != nullptr &&
        (!volume.node_affinity || volume.node_affinity->matches(other->meta.name, other->meta.labels)))
      node = other;
  }
  if (node == nullptr) return;
  for (const Id<CsiStorageCapacity> id : cluster.all<CsiStorageCapacity>().ids()) {
    const CsiStorageCapacity& found = cluster[id];
    if (found.storage_class != volume.storage_class || !found.capacity || !found.node_topology ||
        !found.node_topology->matches(node->meta.labels) || (!is_deleted && !found.has_room_for(volume.storage))) {
      continue;
    }
    const int64_t size = volume.storage.value();
    const Quantity free =
        Quantity::from_bytes(std::max<int64_t>(found.capacity->value() + (is_deleted ? size : -size), 0));
    return cluster.update(id, [&](CsiStorageCapacity& row) {
      std::optional<Quantity>& largest = row.maximum_volume_size;
      if (largest && (largest == row.capacity || free < *largest)) largest = free;
      row.capacity = free;
    });
  }
}

constexpr EventSource kVolumeController{"persistentvolume-controller"};

ObjectRef ref_to_claim(const PersistentVolumeClaim& claim) {
  return {Symbol("PersistentVolumeClaim"), claim.meta.ns, claim.meta.name.str()};
}

bool is_reserved_for(const PersistentVolume& volume, const PersistentVolumeClaim& claim) {
  return volume.claim_name == claim.meta.name && volume.claim_ns == claim.meta.ns &&
         volume.phase != PersistentVolume::Phase::kReleased;
}

bool is_free(const PersistentVolume& volume) {
  return volume.claim_name.empty() && volume.phase == PersistentVolume::Phase::kAvailable;
}

}  // namespace

bool ensure_claim(Cluster& cluster, ObjectMeta meta, ClaimSpec spec) {
  if (cluster.get<PersistentVolumeClaim>(meta.ns, meta.name) != nullptr) return false;
  PersistentVolumeClaim claim{.meta = std::move(meta), .spec = std::move(spec)};
  assign_default_class(cluster, claim);
  cluster.put(std::move(claim));
  return true;
}

std::string ensure_ephemeral_claims(Cluster& cluster, const Pod& pod, ResourceQuotaController* quotas) {
  for (const Volume& volume : pod.cls->volumes) {
    if (volume.type != Volume::Type::kEphemeral || !volume.claim_template) continue;
    const Symbol name = claim_name(pod, volume);
    const std::string error =
        quotas != nullptr ? quotas->claim_error(pod.ns(), name, *volume.claim_template)
                          : ResourceQuotaController(cluster).claim_error(pod.ns(), name, *volume.claim_template);
    if (!error.empty()) return fmt::format("ephemeral volume {}: create PVC {}: {}", volume.name, name, error);
    ensure_claim(cluster, {.name = name, .ns = pod.ns()}, *volume.claim_template);
  }
  return {};
}

void delete_claim(Cluster& cluster, ClaimId claim) {
  cluster.update(claim, [&](PersistentVolumeClaim& row) { row.meta.deleted = cluster.now(); });
}

PersistentVolumeController::PersistentVolumeController(Cluster& cluster, uint64_t seed, ResourceQuotaController* quotas)
    : cluster_(cluster), quotas_(quotas), zones_(seed, "volume zones") {
  for (const VolumeId id : cluster.all<PersistentVolume>().ids()) on_object({Change::kAdded, id});
  for (const ClaimId id : cluster.all<PersistentVolumeClaim>().ids()) queue_.mark(id);
  cluster.pods().for_each([&](PodId id, const Pod& pod) {
    // The claims of a pod that runs exist, whether or not the input has them.
    if (!pod.cls->volumes.empty() && pod.phase == PodPhase::kPending) new_pods_.push_back(id);
  });
}

void PersistentVolumeController::pod_changed(const PodChange& change) {
  if (change.type == Change::kAdded) new_pods_.push_back(change.id);
  const bool is_removed = change.type == Change::kRemoved;
  if (!is_removed && !change.after.is_finished()) return;
  for (const Volume& volume : change.pod.cls->volumes) {
    const bool is_ephemeral = volume.type == Volume::Type::kEphemeral;
    if (!is_ephemeral && volume.type != Volume::Type::kClaim) continue;
    const ClaimId claim = cluster_.find<PersistentVolumeClaim>(change.pod.ns(), claim_name(change.pod, volume));
    if (claim && is_ephemeral && is_removed) abandoned_.push_back(claim);
    if (claim && cluster_[claim].meta.deleted != kNever) queue_.mark(claim);
  }
}

void PersistentVolumeController::on_object(const ObjectChange& change) {
  if (change.as<ResourceQuota>() || change.as<LimitRange>()) {
    for (const PodId pod : std::exchange(refused_pods_, {})) new_pods_.push_back(pod);
  }
  bool may_help = change.as<StorageClass>() && change.type != Change::kRemoved;
  if (const ClaimId claim = change.as<PersistentVolumeClaim>()) {
    queue_.mark(claim);
    if (change.type == Change::kRemoved && cluster_[claim].phase == PersistentVolumeClaim::Phase::kBound) {
      released_.push_back(cluster_[claim].spec.volume_name);
    }
  } else if (const VolumeId volume = change.as<PersistentVolume>()) {
    may_help = change.type != Change::kRemoved && cluster_[volume].phase == PersistentVolume::Phase::kAvailable;
    if (may_help) available_.insert(volume);
    if (!may_help) available_.erase(volume);
  }
  if (!may_help) return;
  for (const ClaimId claim : waiting_) queue_.mark(claim);
}

Requeue PersistentVolumeController::requeue() const {
  return new_pods_.empty() && abandoned_.empty() && released_.empty() ? queue_.requeue() : kAtOnce;
}

void PersistentVolumeController::reconcile() {
  for (const ClaimId claim : std::exchange(abandoned_, {})) {
    if (cluster_.get(claim) != nullptr) cluster_.remove(claim);
  }
  for (const PodId id : std::exchange(new_pods_, {})) {
    const Pod* pod = cluster_.get(id);
    std::string error = pod != nullptr && pod->is_active() ? ensure_ephemeral_claims(cluster_, *pod, quotas_) : "";
    if (error.empty()) continue;
    refused_pods_.push_back(id);
    EventSource("ephemeral_volume")
        .warning(cluster_, {Symbol("Pod"), pod->ns(), pod->name}, "FailedBinding", std::move(error));
  }
  for (const Symbol volume : std::exchange(released_, {})) release(volume);
  queue_.run(cluster_.now(), [&](ClaimId id) {
    waiting_.erase(id);
    if (cluster_.get(id) != nullptr) sync(id);
    return Requeue{};
  });
}

void PersistentVolumeController::bind_pending_claims() {
  for (const ClaimId id : cluster_.all<PersistentVolumeClaim>().ids()) {
    // A claim with a selected node holds its pod to that node for as long as provisioning takes.
    if (cluster_[id].meta.deleted == kNever && cluster_[id].selected_node.empty()) sync(id);
  }
}

void PersistentVolumeController::sync(ClaimId id) {
  const PersistentVolumeClaim& claim = cluster_[id];
  if (claim.meta.deleted != kNever) {
    if (cluster_.claim_users(claim.meta.ns, claim.meta.name).empty()) cluster_.remove(id);
    return;
  }
  if (claim.phase != PersistentVolumeClaim::Phase::kPending) return;
  waiting_.insert(id);
  if (!claim.spec.volume_name.empty()) {
    const VolumeId named = cluster_.find<PersistentVolume>({}, claim.spec.volume_name);
    if (named && (is_free(cluster_[named]) || is_reserved_for(cluster_[named], claim))) bind(id, named);
    return;
  }
  const auto* storage = cluster_.get<StorageClass>({}, claim.spec.storage_class.value_or(Symbol{}));
  const bool is_delayed = storage != nullptr && storage->wait_for_consumer;
  if (const VolumeId volume = find_volume(claim, is_delayed)) return bind(id, volume);
  if (const Symbol fallback = default_storage_class(cluster_); !claim.spec.storage_class && !fallback.empty()) {
    cluster_.update(id, [&](PersistentVolumeClaim& row) { row.spec.storage_class = fallback; });
    return sync(id);
  }
  if (is_delayed && !cluster_.find_node(claim.selected_node)) return;
  if (storage != nullptr && can_provision(*storage) && !claim.spec.selector) return provision(id, *storage);
  if (const Symbol name = claim.spec.storage_class.value_or(Symbol{}); name.empty()) {
    kVolumeController.normal(cluster_, ref_to_claim(claim), "FailedBinding",
                             "no persistent volumes available for this claim and no storage class is set");
  } else if (storage == nullptr) {
    kVolumeController.warning(cluster_, ref_to_claim(claim), "ProvisioningFailed",
                              fmt::format("storageclass.storage.k8s.io \"{}\" not found", name));
  }
}

// The one that is reserved for the claim, else the smallest that will do.
VolumeId PersistentVolumeController::find_volume(const PersistentVolumeClaim& claim, bool only_reserved) const {
  VolumeId best;
  for (const VolumeId id : available_) {
    const PersistentVolume& volume = cluster_[id];
    if (is_reserved_for(volume, claim) && !(volume.storage < claim.spec.storage)) return id;
    if (only_reserved || !is_free(volume) || !satisfies(volume, claim.spec)) continue;
    if (!best || volume.storage < cluster_[best].storage) best = id;
  }
  return best;
}

void PersistentVolumeController::provision(ClaimId id, const StorageClass& storage) {
  PersistentVolume made = provisioned_volume(cluster_, cluster_[id], storage, zones_);
  made.phase = PersistentVolume::Phase::kBound;
  made.claim_ns = cluster_[id].meta.ns;
  made.claim_name = cluster_[id].meta.name;
  const VolumeId volume = cluster_.put(std::move(made));
  report_capacity(cluster_, cluster_[volume], cluster_[id].selected_node, false);
  bind(id, volume);
  if (!cluster_.events().keeps_routine()) return;
  EventSource(storage.provisioner.view())
      .normal(cluster_, ref_to_claim(cluster_[id]), "ProvisioningSucceeded",
              fmt::format("Successfully provisioned volume {}", cluster_[volume].meta.name));
}

void PersistentVolumeController::bind(ClaimId claim_id, VolumeId volume_id) {
  waiting_.erase(claim_id);
  cluster_.update(volume_id, [&](PersistentVolume& volume) {
    volume.claim_ns = cluster_[claim_id].meta.ns;
    volume.claim_name = cluster_[claim_id].meta.name;
    volume.phase = PersistentVolume::Phase::kBound;
  });
  cluster_.update(claim_id, [&](PersistentVolumeClaim& claim) {
    claim.spec.volume_name = cluster_[volume_id].meta.name;
    claim.phase = PersistentVolumeClaim::Phase::kBound;
  });
}

void PersistentVolumeController::release(Symbol volume_name) {
  const VolumeId id = cluster_.find<PersistentVolume>({}, volume_name);
  if (!id) return;
  if (cluster_[id].delete_on_release) {
    report_capacity(cluster_, cluster_[id], {}, true);
    return cluster_.remove(id);
  }
  cluster_.update(id, [](PersistentVolume& volume) { volume.phase = PersistentVolume::Phase::kReleased; });
}

ActionResult PersistentVolumeController::bind_claim(const action::BindClaim& request) {
  const PersistentVolumeClaim* claim = cluster_.get(request.claim);
  if (claim == nullptr) return ActionResult::kGone;
  if (claim->phase != PersistentVolumeClaim::Phase::kPending) {
    // Two pods that share a claim may both ask for it.
    const auto* bound = cluster_.get<PersistentVolume>({}, claim->spec.volume_name);
    const Node* node = cluster_.get(request.node);
    const bool is_in_reach =
        bound != nullptr && node != nullptr &&
        (!bound->node_affinity || bound->node_affinity->matches(node->meta.name, node->meta.labels));
    return is_in_reach ? ActionResult::kDone : ActionResult::kConflict;
  }
  if (request.volume) {
    const PersistentVolume* volume = cluster_.get(request.volume);
    if (volume == nullptr) return ActionResult::kGone;
    if (!is_free(*volume) && !is_reserved_for(*volume, *claim)) return ActionResult::kConflict;
    bind(request.claim, request.volume);
    return ActionResult::kDone;
  }
  const Node* node = cluster_.get(request.node);
  if (node == nullptr) return ActionResult::kGone;
  const auto* storage = cluster_.get<StorageClass>({}, claim->spec.storage_class.value_or(Symbol{}));
  if (storage == nullptr || !can_provision(*storage)) return ActionResult::kConflict;
  cluster_.update(request.claim, [&](PersistentVolumeClaim& row) { row.selected_node = node->meta.name; });
  provision(request.claim, *storage);
  return ActionResult::kDone;
}

}  // namespace stowage::controllers
