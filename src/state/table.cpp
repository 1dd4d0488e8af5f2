#include "state/table.h"

namespace stowage {
namespace {

uint32_t hash_of(const RowKey& key) { return static_cast<uint32_t>(absl::HashOf(key.ns, key.name, key.kind)); }

}  // namespace

struct KeyIndex::Probe {
  const RowKey& key;
  uint32_t hash;
  absl::FunctionRef<RowKey(uint32_t)> key_at;
};

bool KeyIndex::Equals::operator()(const Entry& entry, const Probe& probe) const {
  return entry.hash == probe.hash && probe.key_at(entry.slot) == probe.key;
}

std::optional<uint32_t> KeyIndex::find(const RowKey& key, absl::FunctionRef<RowKey(uint32_t)> key_at) const {
  const auto found = entries_.find(Probe{key, hash_of(key), key_at});
  return found == entries_.end() ? std::nullopt : std::optional(found->slot);
}

void KeyIndex::insert(const RowKey& key, uint32_t slot) { entries_.insert(Entry{slot, hash_of(key)}); }

void KeyIndex::erase(const RowKey& key, uint32_t slot) {
  const size_t erased = entries_.erase(Entry{slot, hash_of(key)});
  STOWAGE_CHECK(erased == 1);
}

}  // namespace stowage
