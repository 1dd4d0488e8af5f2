#include "controllers/attach_detach.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/format.h"
#include "model/machine_rules.h"

namespace stowage::controllers {
namespace {

// Without its CSIDriver, only a name says that a volume is mounted over the network or is local to a node: that of its
// driver, or of a class that is only assumed.
bool needs_attaching(const Cluster& cluster, const PersistentVolume& volume) {
  const auto* storage = cluster.get<StorageClass>({}, volume.storage_class);
  const bool is_assumed = storage != nullptr && storage->provisioner == kAssumedProvisioner;
  if (const auto* driver = cluster.get<CsiDriver>({}, volume.driver)) return driver->attach_required;
  constexpr std::string_view kUnattached[] = {"/",    "efs", "nfs",    "file", "smb",   "cephfs", "fuse",
                                              "blob", "s3",  "lustre", "fsx",  "local", "lvm",    "hostpath"};
  const std::string_view name = is_assumed ? volume.storage_class.view() : volume.driver.view();
  return !name.empty() &&
         std::ranges::none_of(kUnattached, [&](std::string_view word) { return name.find(word) != name.npos; });
}

// IsMultiAttachAllowed, the other way round.
bool attaches_to_one_node(const Cluster& cluster, const PersistentVolume& volume) {
  return volume.access_modes != 0 && (volume.access_modes & (kReadWriteMany | kReadOnlyMany)) == 0 &&
         needs_attaching(cluster, volume);
}

// Empty for a volume without a claim, and for a claim that is not bound.
Symbol persistent_volume_of(const Cluster& cluster, const Pod& pod, const Volume& volume) {
  if (volume.type != Volume::Type::kClaim && volume.type != Volume::Type::kEphemeral) return {};
  const auto* claim = cluster.get<PersistentVolumeClaim>(pod.ns(), claim_name(pod, volume));
  return claim != nullptr ? claim->spec.volume_name : Symbol{};
}

bool uses_volume(const Cluster& cluster, const Pod& pod, Symbol name) {
  return !name.empty() && std::ranges::any_of(pod.cls->volumes, [&](const Volume& volume) {
    return persistent_volume_of(cluster, pod, volume) == name;
  });
}

// The pods that keep a claim's disk from this one: those on the node that has it, if that is another. A running pod
// has it, else the one that was bound first.
std::vector<const Pod*> holders_of(const Cluster& cluster, const Pod& pod, Symbol claim) {
  const absl::btree_multiset<PodId>& users = cluster.claim_users(pod.ns(), claim);
  const auto runs = [](const Pod* user) { return user->phase == PodPhase::kRunning; };
  const auto rank = [&](const Pod* user) { return std::tuple(!runs(user), user->scheduled, user->serial); };
  const auto users_on = [&](NodeId node) {
    std::vector<const Pod*> found;
    for (const PodId id : cluster.node_info(node).pods) {
      if (users.contains(id)) found.push_back(&cluster[id]);
    }
    return found;
  };
  if (std::ranges::any_of(users_on(pod.node), runs)) return {};
  const Pod* first = &pod;
  for (const PodId id : users) {
    if (rank(&cluster[id]) < rank(first)) first = &cluster[id];
    if (runs(first)) break;
  }
  if (first->node == pod.node) return {};
  std::vector<const Pod*> holders = users_on(first->node);
  std::ranges::sort(holders, {}, rank);
  return holders;
}

std::string multi_attach_fix(const Cluster& cluster, const Pod& pod, const Pod& holder, Symbol claim) {
  if (!cluster[holder.node].is_up())
    return fmt::format("start or delete node {}, which keeps the disk for as long as it exists", holder.node_name);
  const WorkloadId top = cluster.top_owner(pod.owner);
  const Workload* owner = cluster.get(top);
  if (owner != nullptr && owner->kind == WorkloadKind::kDeployment && owner->replicas == 1 &&
      pod.owner != holder.owner && cluster.top_owner(holder.owner) == top) {
    return fmt::format("give Deployment {} `strategy: {{type: Recreate}}`, so that the old pod leaves the disk first",
                       owner->meta.key());
  }
  return fmt::format(
      "claim {} is ReadWriteOnce, so it serves one node: give each pod its own, as a StatefulSet does, "
      "use a ReadWriteMany store, or keep the pods on one node by pod affinity",
      claim);
}

}  // namespace

std::optional<MultiAttachError> find_multi_attach_error(const Cluster& cluster, const Pod& pod) {
  if (!pod.node || pod.phase != PodPhase::kPending || !cluster.has_claims_with_several_users()) return std::nullopt;
  for (const Volume& volume : pod.cls->volumes) {
    if (volume.type != Volume::Type::kClaim || cluster.claim_users(pod.ns(), volume.source).size() < 2) continue;
    const auto* disk = cluster.get<PersistentVolume>({}, persistent_volume_of(cluster, pod, volume));
    if (disk == nullptr || !attaches_to_one_node(cluster, *disk)) continue;
    const std::vector<const Pod*> holders = holders_of(cluster, pod, volume.source);
    if (holders.empty()) continue;
    std::vector<std::string_view> names;
    names.reserve(holders.size());
    for (const Pod* holder : holders) names.emplace_back(holder->name);
    return MultiAttachError{volume.source, holders.front()->node_name,
                            fmt::format("Multi-Attach error for volume \"{}\" Volume is already used by pod(s) {}",
                                        disk->meta.name, fmt::join(names, ", ")),
                            multi_attach_fix(cluster, pod, *holders.front(), volume.source)};
  }
  return std::nullopt;
}

void AttachDetachController::pod_changed(const PodChange& change) {
  if (change.pod.cls->volumes.empty() || !change.before.occupied_node() || change.after.occupied_node()) return;
  for (const Id<VolumeAttachment> id : cluster_.volume_index().attachments_of(change.before.node_name)) {
    if (uses_volume(cluster_, change.pod, cluster_[id].volume_name)) left_.push_back(id);
  }
}

void AttachDetachController::on_node(const NodeChange& change) {
  if (change.type != Change::kRemoved) return;
  const VolumeIndex::Attachments& attachments = cluster_.volume_index().attachments_of(change.node.meta.name);
  left_.insert(left_.end(), attachments.begin(), attachments.end());
}

void AttachDetachController::reconcile() {
  for (const Id<VolumeAttachment> id : std::exchange(left_, {})) {
    const VolumeAttachment* attachment = cluster_.get(id);
    if (attachment == nullptr) continue;
    const NodeId node = cluster_.find_node(attachment->node_name);
    const auto uses_it = [&](PodId pod) { return uses_volume(cluster_, cluster_[pod], attachment->volume_name); };
    if (!node || std::ranges::none_of(cluster_.node_info(node).pods, uses_it)) cluster_.remove(id);
  }
}

}  // namespace stowage::controllers
