#include "state/volume_index.h"

namespace stowage {

void VolumeIndex::update(Id<PersistentVolume> id, const PersistentVolume* volume) {
  if (const auto known = claims_.find(id); known != claims_.end()) {
    const auto list = by_claim_.find(known->second);
    list->second.erase(id);
    if (list->second.empty()) by_claim_.erase(list);
    claims_.erase(known);
  }
  if (volume == nullptr) return;
  const Claim claim = volume->claim_name.empty() ? Claim{} : Claim{volume->claim_ns, volume->claim_name};
  claims_[id] = claim;
  by_claim_[claim].insert(id);
}

const VolumeIndex::Volumes& VolumeIndex::of_claim(Symbol ns, Symbol name) const {
  static const Volumes none;
  const auto found = by_claim_.find(Claim{ns, name});
  return found != by_claim_.end() ? found->second : none;
}

}  // namespace stowage
