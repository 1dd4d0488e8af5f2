#pragma once

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include <optional>
#include <utility>
#include <vector>

#include "base/id.h"
#include "model/storage.h"

namespace stowage {

// The volumes by the claim that each is bound to or reserved for, and the VolumeAttachments by node.
class VolumeIndex {
 public:
  using Volumes = absl::btree_set<Id<PersistentVolume>>;
  using Attachments = absl::btree_set<Id<VolumeAttachment>>;

  // The object is null when it is being removed.
  void update(Id<PersistentVolume> id, const PersistentVolume* volume);
  void update(Id<VolumeAttachment> id, const VolumeAttachment* attachment);

  const Volumes& of_claim(Symbol ns, Symbol name) const;
  const Volumes& unclaimed() const { return of_claim({}, {}); }
  const Attachments& attachments_of(Symbol node_name) const;
  // Empty for one that is not listed.
  Symbol node_of(Id<VolumeAttachment> id) const {
    return id.index < nodes_.size() ? nodes_[id.index].value_or(Symbol{}) : Symbol{};
  }

 private:
  using Claim = std::pair<Symbol, Symbol>;

  absl::flat_hash_map<Claim, Volumes> by_claim_;
  std::vector<std::optional<Claim>> claims_;  // by the volume's slot
  absl::flat_hash_map<Symbol, Attachments> by_node_;
  std::vector<std::optional<Symbol>> nodes_;  // by the attachment's slot
};

}  // namespace stowage
