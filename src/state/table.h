#pragma once

#include <absl/container/flat_hash_set.h>

#include <array>
#include <memory>
#include <string_view>
#include <vector>

#include "base/check.h"
#include "base/id.h"
#include "base/symbol.h"

namespace stowage {

// What is unique about a row. `kind` matters only in tables that hold several kinds.
struct RowKey {
  Symbol ns;
  std::string_view name;
  Symbol kind;
  friend bool operator==(const RowKey&, const RowKey&) = default;
};

// Rows by id and by name, through `RowKey key_of(const Row&)`. A row keeps its address while it lives.
// Freed slots are reused, last first, so that arrays indexed by slot stay dense.
template <class Row>
class Table {
 public:
  size_t size() const { return names_.size(); }
  bool empty() const { return names_.empty(); }
  // Every live id has an index below this.
  size_t slots() const { return generations_.size(); }

  bool contains(Id<Row> id) const { return id && id.index < slots() && generations_[id.index] == id.generation; }
  // No id when the slot is free.
  Id<Row> id_at(size_t slot) const { return {static_cast<uint32_t>(slot), generations_[slot]}; }
  const Row& operator[](Id<Row> id) const {
    STOWAGE_CHECK(contains(id));
    return row_at(id.index);
  }

  Id<Row> find(const RowKey& key) const {
    const auto found = names_.find(Probe{this, key, hash_of(key)});
    return found == names_.end() ? Id<Row>{} : id_at(found->slot);
  }

  // In slot order. A copy, so the table may change while it is walked.
  std::vector<Id<Row>> ids() const {
    std::vector<Id<Row>> all;
    all.reserve(size());
    for_each([&](Id<Row> id, const Row&) { all.push_back(id); });
    return all;
  }

  template <class Visit>
  void for_each(Visit&& visit) const {
    for (size_t slot = 0; slot < slots(); ++slot) {
      if (generations_[slot] != 0) visit(id_at(slot), row_at(slot));
    }
  }

  // The caller must leave the row's key as it is.
  Row& edit(Id<Row> id) {
    STOWAGE_CHECK(contains(id));
    return row_at(id.index);
  }

  // The key must be new.
  Id<Row> insert(Row&& row) {
    if (free_.empty()) {
      if (slots() % kChunkRows == 0) chunks_.push_back(std::make_unique<Chunk>());
      free_.push_back(static_cast<uint32_t>(slots()));
      generations_.push_back(0);
    }
    if (++last_generation_ == 0) ++last_generation_;
    const Id<Row> id{free_.back(), last_generation_};
    revive(id, std::move(row));
    return id;
  }

  Row erase(Id<Row> id) {
    names_.erase(Name{id.index, hash_of(key_of((*this)[id]))});
    generations_[id.index] = 0;
    free_.push_back(id.index);
    return std::exchange(row_at(id.index), Row{});
  }

  // Undoes the latest erase.
  void revive(Id<Row> id, Row&& row) {
    STOWAGE_CHECK(free_.back() == id.index && !find(key_of(row)));
    free_.pop_back();
    generations_[id.index] = id.generation;
    row_at(id.index) = std::move(row);
    names_.insert(Name{id.index, hash_of(key_of(row_at(id.index)))});
  }

 private:
  static constexpr size_t kChunkRows = 64;
  using Chunk = std::array<Row, kChunkRows>;

  // The index holds eight bytes a row, and reads the names from the rows themselves.
  struct Name {
    uint32_t slot;
    uint32_t hash;
  };
  struct Probe {
    const Table* table;
    RowKey key;
    uint32_t hash;
  };
  struct NameHash {
    using is_transparent = void;
    size_t operator()(const auto& entry) const { return size_t{entry.hash} * 0x100000001; }
  };
  struct NameEquals {
    using is_transparent = void;
    bool operator()(const Name& a, const Name& b) const { return a.slot == b.slot; }
    bool operator()(const Name& name, const Probe& probe) const {
      return name.hash == probe.hash && key_of(probe.table->row_at(name.slot)) == probe.key;
    }
  };

  static uint32_t hash_of(const RowKey& key) { return static_cast<uint32_t>(absl::HashOf(key.ns, key.name, key.kind)); }
  Row& row_at(size_t slot) const { return (*chunks_[slot / kChunkRows])[slot % kChunkRows]; }

  std::vector<std::unique_ptr<Chunk>> chunks_;
  std::vector<uint32_t> generations_;  // zero: free
  std::vector<uint32_t> free_;
  absl::flat_hash_set<Name, NameHash, NameEquals> names_;
  uint32_t last_generation_ = 0;
};

}  // namespace stowage
