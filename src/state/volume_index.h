#pragma once

#include <absl/container/flat_hash_map.h>

#include <set>
#include <utility>

#include "base/id.h"
#include "model/storage.h"

namespace stowage {

// The volumes by the claim that each is bound to or reserved for.
class VolumeIndex {
 public:
  using Volumes = std::set<Id<PersistentVolume>>;

  // `volume` is null for one that is being removed.
  void update(Id<PersistentVolume> id, const PersistentVolume* volume);

  const Volumes& of_claim(Symbol ns, Symbol name) const;
  const Volumes& unclaimed() const { return of_claim({}, {}); }

 private:
  using Claim = std::pair<Symbol, Symbol>;

  absl::flat_hash_map<Claim, Volumes> by_claim_;
  absl::flat_hash_map<Id<PersistentVolume>, Claim> claims_;
};

}  // namespace stowage
