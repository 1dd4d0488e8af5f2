#pragma once

#include <array>
#include <memory>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/check.h"
#include "base/slot_index.h"
#include "model/kinds.h"

namespace stowage {

// The unique name of a row. `kind` is set only in tables that hold several kinds.
struct RowKey {
  Symbol ns;
  std::string_view name;
  Symbol kind;
  friend bool operator==(const RowKey&, const RowKey&) = default;
};

template <class Row>
RowKey key_of(const Row& row) {
  return {row.meta.ns, row.meta.name.view(), {}};
}
inline RowKey key_of(const Pod& pod) { return {pod.ns(), pod.name, {}}; }
inline RowKey key_of(const Unstructured& object) { return {object.meta.ns, object.meta.name.view(), object.kind}; }
inline RowKey key_of(const ProvisioningPolicy& policy) {
  return {policy.meta.ns, policy.meta.name.view(), policy.kind};
}
inline RowKey key_of(const NodeClass& node_class) { return {{}, node_class.meta.name.view(), node_class.kind}; }
inline RowKey key_of(const PodGroup& group) { return {group.meta.ns, group.meta.name.view(), group.kind}; }
inline RowKey key_of(const KueueObject& object) { return {object.meta.ns, object.meta.name.view(), object.kind}; }
inline RowKey key_of(const Workload& workload) {
  return {workload.meta.ns, workload.meta.name.view(),
          workload.kind == WorkloadKind::kCustom
              ? filed_kind(workload.custom_api_version.view(), workload.custom_kind.view())
              : filed_kind(workload.kind)};
}

// Rows by id and by name, through `RowKey key_of(const Row&)`. A row keeps its address while it lives.
// Freed slots are reused, last first, so that arrays indexed by slot stay dense.
template <class Row>
class Table {
 public:
  size_t size() const { return slots() - free_.size(); }
  bool empty() const { return size() == 0; }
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
    if constexpr (kHasTextName) {
      return find_name(key.ns, key.name, key.kind);
    } else {
      const std::optional<Symbol> name = Symbol::find(key.name);
      return name ? find_name(key.ns, *name, key.kind) : Id<Row>{};
    }
  }
  // For a table of one kind. Unlike the other, it reads no text.
  Id<Row> find(Symbol ns, Symbol name) const {
    if constexpr (kHasTextName) {
      return find_name(ns, name.view(), {});
    } else {
      return find_name(ns, name, {});
    }
  }
  // Starts the loads with which a row of that name is found or erased. The name is a pod's text, or else a Symbol.
  void prefetch_name(Symbol ns, auto name) const { keys_.prefetch(hash_of(ns, name, {})); }
  // The row that has the key of this one, which need not be in the table.
  Id<Row> find_namesake(const Row& row) const {
    const RowKey key = key_of(row);
    return find_name(key.ns, name_in(row), key.kind);
  }
  // False after an edit has changed the row's key.
  bool has_kept_key(Id<Row> id) const { return !is_filed((*this)[id]) || find_namesake((*this)[id]) == id; }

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

  // The caller must leave the row's key as it is, and checks that with has_kept_key.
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
    if (is_filed((*this)[id])) keys_.erase(hash_of((*this)[id]), id.index);
    generations_[id.index] = 0;
    free_.push_back(id.index);
    return std::exchange(row_at(id.index), Row{});
  }

  // Undoes the latest erase.
  void revive(Id<Row> id, Row&& row) {
    STOWAGE_CHECK(free_.back() == id.index && !find_namesake(row));
    free_.pop_back();
    generations_[id.index] = id.generation;
    row_at(id.index) = std::move(row);
    if (is_filed(row_at(id.index))) keys_.insert(hash_of(row_at(id.index)), id.index);
  }

 private:
  static constexpr size_t kChunkRows = 64;
  using Chunk = std::array<Row, kChunkRows>;

  // Pods come and go too often for their names to be interned.
  static constexpr bool kHasTextName = std::is_same_v<Row, Pod>;
  using Name = std::conditional_t<kHasTextName, std::string_view, Symbol>;

  static bool is_filed(const Row& row) {
    if constexpr (kHasTextName) return !row.is_stand_in;
    return true;
  }
  static Name name_in(const Row& row) {
    if constexpr (kHasTextName) {
      return row.name;
    } else {
      return row.meta.name;
    }
  }
  static size_t hash_of(Symbol ns, std::string_view name, Symbol kind) {
    return absl::HashOf(ns, hash_text(name), kind);
  }
  static size_t hash_of(Symbol ns, Symbol name, Symbol kind) { return absl::HashOf(ns, name, kind); }
  static size_t hash_of(const Row& row) {
    const RowKey key = key_of(row);
    return hash_of(key.ns, name_in(row), key.kind);
  }
  Id<Row> find_name(Symbol ns, Name name, Symbol kind) const {
    const std::optional<uint32_t> found = keys_.find(hash_of(ns, name, kind), [&](uint32_t slot) {
      const RowKey key = key_of(row_at(slot));
      return name_in(row_at(slot)) == name && key.ns == ns && key.kind == kind;
    });
    return found ? id_at(*found) : Id<Row>{};
  }

  Row& row_at(size_t slot) const { return (*chunks_[slot / kChunkRows])[slot % kChunkRows]; }

  std::vector<std::unique_ptr<Chunk>> chunks_;
  std::vector<uint32_t> generations_;  // zero: free
  std::vector<uint32_t> free_;
  SlotIndex keys_;
  uint32_t last_generation_ = 0;
};

}  // namespace stowage
