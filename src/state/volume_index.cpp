#include "state/volume_index.h"

namespace stowage {
namespace {

// Moves an object to the list of `key`, or with none out of all lists.
template <class Key, class Row>
void refile(absl::flat_hash_map<Key, absl::btree_set<Id<Row>>>& lists, std::vector<std::optional<Key>>& keys,
            Id<Row> id, const std::optional<Key>& key) {
  if (id.index >= keys.size()) keys.resize(id.index + 1);
  const std::optional<Key> before = std::exchange(keys[id.index], key);
  if (before == key) return;
  if (before) {
    const auto list = lists.find(*before);
    list->second.erase(id);
    if (list->second.empty()) lists.erase(list);
  }
  if (key) lists[*key].insert(id);
}

}  // namespace

void VolumeIndex::update(Id<PersistentVolume> id, const PersistentVolume* volume) {
  std::optional<Claim> claim;
  if (volume != nullptr) claim = volume->claim_name.empty() ? Claim{} : Claim{volume->claim_ns, volume->claim_name};
  refile(by_claim_, claims_, id, claim);
}

void VolumeIndex::update(Id<VolumeAttachment> id, const VolumeAttachment* attachment) {
  refile(by_node_, nodes_, id, attachment != nullptr ? std::optional(attachment->node_name) : std::nullopt);
}

const VolumeIndex::Attachments& VolumeIndex::attachments_of(Symbol node_name) const {
  static const Attachments none;
  const auto found = by_node_.find(node_name);
  return found != by_node_.end() ? found->second : none;
}

const VolumeIndex::Volumes& VolumeIndex::of_claim(Symbol ns, Symbol name) const {
  static const Volumes none;
  const auto found = by_claim_.find(Claim{ns, name});
  return found != by_claim_.end() ? found->second : none;
}

}  // namespace stowage
