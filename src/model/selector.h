#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/labels.h"

namespace stowage {

enum class Operator : uint8_t { kIn, kNotIn, kExists, kDoesNotExist, kGt, kLt };

struct Requirement {
  Symbol key;
  Operator op = Operator::kIn;
  std::vector<Symbol> values;

  // `value` is the label's, or nothing when the label is absent.
  bool accepts(std::optional<Symbol> value) const;
  bool matches(const Labels& labels) const;
  // kubectl's syntax: "a=b", "a in (b,c)", "!a".
  std::string str() const;

  friend bool operator==(const Requirement&, const Requirement&) = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash state, const Requirement& r) {
    return Hash::combine(std::move(state), r.key, r.op, r.values);
  }
};

// An empty selector matches everything. Where Kubernetes allows none at all, which matches nothing, it is optional.
struct LabelSelector {
  Labels match_labels;
  std::vector<Requirement> expressions;

  // kubectl's -l syntax.
  static std::optional<LabelSelector> parse(std::string_view text);

  bool empty() const { return match_labels.empty() && expressions.empty(); }
  bool matches(const Labels& labels) const;
  std::string str() const;

  friend bool operator==(const LabelSelector&, const LabelSelector&) = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash state, const LabelSelector& s) {
    return Hash::combine(std::move(state), s.match_labels, s.expressions);
  }
};

// All its requirements must hold. Unlike a LabelSelector, an empty term matches nothing.
struct NodeSelectorTerm {
  std::vector<Requirement> expressions;
  std::vector<Requirement> fields;  // on metadata.name

  bool matches(Symbol node_name, const Labels& labels) const;
  std::string str() const;

  friend bool operator==(const NodeSelectorTerm&, const NodeSelectorTerm&) = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash state, const NodeSelectorTerm& term) {
    return Hash::combine(std::move(state), term.expressions, term.fields);
  }
};

// Any one term must match.
struct NodeSelector {
  std::vector<NodeSelectorTerm> terms;

  bool matches(Symbol node_name, const Labels& labels) const;

  friend bool operator==(const NodeSelector&, const NodeSelector&) = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash state, const NodeSelector& selector) {
    return Hash::combine(std::move(state), selector.terms);
  }
};

}  // namespace stowage
