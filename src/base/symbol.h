#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace stowage {

// An interned string: four bytes, compared as an integer. The default is the empty string.
// Symbols live as long as the process and belong to the thread that owns the cluster state.
class Symbol {
 public:
  Symbol() = default;
  explicit Symbol(std::string_view text);

  // Nothing if the text was never interned.
  static std::optional<Symbol> find(std::string_view text);

  std::string_view view() const { return texts_[id_]; }
  std::string str() const { return std::string(view()); }
  bool empty() const { return id_ == 0; }
  // Depends on the order of interning, so it may key a cache but must not decide a result.
  uint32_t id() const { return id_; }

  friend bool operator==(Symbol, Symbol) = default;
  friend bool operator==(Symbol symbol, std::string_view text) { return symbol.view() == text; }
  // Alphabetical.
  friend bool operator<(Symbol a, Symbol b) { return a != b && a.view() < b.view(); }

  template <class Hash>
  friend Hash AbslHashValue(Hash state, Symbol symbol) {
    return Hash::combine(std::move(state), symbol.id_);
  }

 private:
  static constexpr std::string_view kEmptyText{""};  // NOLINT(readability-redundant-string-init): data() is not null
  static constinit inline const std::string_view* texts_ = &kEmptyText;  // by id

  uint32_t id_ = 0;
};

}  // namespace stowage
