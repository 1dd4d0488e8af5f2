#pragma once

#include <absl/container/flat_hash_set.h>
#include <absl/hash/hash.h>
#include <absl/strings/string_view.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/check.h"

namespace stowage {

// Abseil hashes a std::string_view with the standard library's slower function.
inline size_t hash_text(std::string_view text) { return absl::HashOf(absl::string_view(text.data(), text.size())); }

// Finds the slots of an array by the hash of their keys. It holds eight bytes for each, and grows without reading a
// key.
class SlotIndex {
 public:
  size_t size() const { return entries_.size(); }
  template <class HasKey>
  std::optional<uint32_t> find(size_t hash, const HasKey& has_key) const {
    const auto found = entries_.find(Probe<HasKey>{static_cast<uint32_t>(hash), has_key});
    return found == entries_.end() ? std::nullopt : std::optional(found->slot);
  }
  void prefetch(size_t hash) const { entries_.prefetch(Entry{0, static_cast<uint32_t>(hash)}); }
  void insert(size_t hash, uint32_t slot) { entries_.insert(Entry{slot, static_cast<uint32_t>(hash)}); }
  void erase(size_t hash, uint32_t slot) {
    const size_t erased = entries_.erase(Entry{slot, static_cast<uint32_t>(hash)});
    STOWAGE_CHECK(erased == 1);
  }

 private:
  struct Entry {
    uint32_t slot;
    uint32_t hash;
  };
  template <class HasKey>
  struct Probe {
    uint32_t hash;
    const HasKey& has_key;
  };
  struct Hash {
    using is_transparent = void;
    size_t operator()(const auto& entry) const { return size_t{entry.hash} * 0x100000001; }
  };
  struct Equals {
    using is_transparent = void;
    bool operator()(const Entry& a, const Entry& b) const { return a.slot == b.slot; }
    template <class HasKey>
    bool operator()(const Entry& entry, const Probe<HasKey>& probe) const {
      return entry.hash == probe.hash && probe.has_key(entry.slot);
    }
  };

  absl::flat_hash_set<Entry, Hash, Equals> entries_;
};

}  // namespace stowage
