#include "controllers/volume_provisioner.h"

#include <algorithm>
#include <set>

#include "model/uid.h"
#include "model/well_known.h"

namespace stowage::controllers {
namespace {

enum class VolumeReach : uint8_t { kNode, kZone, kEverywhere };

// Nothing in a StorageClass says how far its volumes reach, so this goes by the provisioner's name.
VolumeReach reach_of(const StorageClass& storage, const ClaimSpec& claim) {
  const auto is_named = [&](std::initializer_list<std::string_view> words) {
    return std::any_of(words.begin(), words.end(), [&](std::string_view word) {
      return storage.provisioner.view().find(word) != std::string_view::npos;
    });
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

}  // namespace

bool can_provision(const StorageClass& storage) {
  return !storage.provisioner.empty() && storage.provisioner != "kubernetes.io/no-provisioner";
}

PersistentVolume provisioned_volume(const Cluster& cluster, const PersistentVolumeClaim& claim,
                                    const StorageClass& storage, Random& random) {
  std::string name = "pvc-" + uid_of("PersistentVolumeClaim", claim.meta);
  // A claim that is made anew within one instant has the uid of its forerunner, whose volume may be retained.
  while (cluster.find<PersistentVolume>({}, name)) append_name_suffix(name, random.next(), 1);
  PersistentVolume volume{.meta = {.name = Symbol(name)},
                          .access_modes = claim.spec.access_modes,
                          .storage = claim.spec.storage,
                          .storage_class = storage.meta.name,
                          .block_mode = claim.spec.block_mode,
                          .driver = csi_driver_of(storage.provisioner),
                          .handle = Symbol(name),
                          .delete_on_release = storage.delete_on_release};
  const VolumeReach reach = reach_of(storage, claim.spec);
  const Node* node = cluster.get(cluster.find_node(claim.selected_node));
  const std::optional<Label> place = node ? place_label(*node, reach) : any_place(cluster, storage, reach, random);
  volume.node_affinity = storage.allowed_topologies;
  if (place) volume.node_affinity = NodeSelector{{{.expressions = {{place->key, Operator::kIn, {place->value}}}}}};
  return volume;
}

}  // namespace stowage::controllers
