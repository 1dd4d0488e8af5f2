#pragma once

#include <optional>
#include <vector>

#include "model/pod_spec.h"

namespace stowage {

// A label selector with the namespaces that it looks in: those listed and those that `namespace_selector` matches.
struct PodMatcher {
  std::vector<Symbol> namespaces;
  std::optional<LabelSelector> namespace_selector;
  LabelSelector selector;

  // A term without a selector matches nothing, as does a matcher without namespaces.
  static PodMatcher of(const PodAffinityTerm& term, Symbol own_namespace) {
    if (!term.selector) return {};
    const bool own = term.namespaces.empty() && !term.namespace_selector;
    return {own ? std::vector{own_namespace} : term.namespaces, term.namespace_selector, *term.selector};
  }

  friend bool operator==(const PodMatcher&, const PodMatcher&) = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash state, const PodMatcher& matcher) {
    return Hash::combine(std::move(state), matcher.namespaces, matcher.selector);
  }
};

// The pods that all of its matchers accept.
using PodQuery = std::vector<PodMatcher>;

}  // namespace stowage
