#pragma once

#include <compare>
#include <cstdint>
#include <utility>

namespace stowage {

// Names a row of a table. Slots are reused, so the generation tells a live row from one that has gone.
template <class Row>
struct Id {
  uint32_t index = 0;
  uint32_t generation = 0;  // zero names no row

  explicit operator bool() const { return generation != 0; }
  friend auto operator<=>(const Id&, const Id&) = default;  // NOLINT(modernize-use-nullptr): the 0 is the compiler's

  template <class Hash>
  friend Hash AbslHashValue(Hash state, Id id) {
    return Hash::combine(std::move(state), (uint64_t{id.generation} << 32) | id.index);
  }
};

}  // namespace stowage
