#pragma once

#include <absl/container/inlined_vector.h>

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/symbol.h"

namespace stowage {

struct Label {
  Symbol key;
  Symbol value;

  friend bool operator==(const Label&, const Label&) = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash state, const Label& label) {
    return Hash::combine(std::move(state), label.key, label.value);
  }
};

// A small map of strings in the order of its keys: labels, annotations or a nodeSelector.
class Labels {
 public:
  Labels() = default;
  Labels(std::initializer_list<std::pair<std::string_view, std::string_view>> pairs);

  // Null when the key is absent. Hot loops use it, since GCC passes a small optional through memory.
  const Symbol* value_of(Symbol key) const {
    for (const Label& label : labels_) {
      if (label.key == key) return &label.value;
    }
    return nullptr;
  }
  std::optional<Symbol> find(Symbol key) const {
    const Symbol* value = value_of(key);
    return value != nullptr ? std::optional(*value) : std::nullopt;
  }
  // Empty when the key is absent.
  Symbol get(Symbol key) const {
    const Symbol* value = value_of(key);
    return value != nullptr ? *value : Symbol{};
  }
  bool has(Symbol key) const { return value_of(key) != nullptr; }
  bool includes(const Labels& wanted) const;

  void set(Symbol key, Symbol value);
  void set_all(const Labels& others);
  void erase(Symbol key);

  bool empty() const { return labels_.empty(); }
  size_t size() const { return labels_.size(); }
  auto begin() const { return labels_.begin(); }
  auto end() const { return labels_.end(); }
  // "a=b,c=d"
  std::string str() const;

  friend bool operator==(const Labels&, const Labels&) = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash state, const Labels& labels) {
    return Hash::combine(std::move(state), labels.labels_);
  }

 private:
  absl::InlinedVector<Label, 4> labels_;  // most selectors and made-up pods then need no memory of their own
};

}  // namespace stowage
