#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/node.h"
#include "model/pod_spec.h"

namespace stowage {

enum class WeightMode : uint8_t { kRatio, kOrder };
std::string_view name_of(WeightMode mode);

// A pod's preferred node affinity, read as `stowage.dev/weights` asks.
// Each node belongs to one term. They are numbered heaviest first, with a last one for the nodes that match none.
struct WeightPolicy {
  struct Term {
    int weight = 0;
    std::vector<NodeSelectorTerm> node_terms;  // several only under `order`, where equal weights rank alike

    friend bool operator==(const Term&, const Term&) = default;
    template <class Hash>
    friend Hash AbslHashValue(Hash state, const Term& term) {
      return Hash::combine(std::move(state), term.weight, term.node_terms);
    }
  };

  WeightMode mode = WeightMode::kRatio;
  std::vector<Term> terms;
  Duration max_wait = 10min;
  IntOrPercent max_moving{10, true};
  bool moves_last_pod = false;

  // Nothing when the weights are scores, or there are none.
  static std::optional<WeightPolicy> of(const Labels& annotations, const NodeAffinity& affinity);

  int last_term() const { return static_cast<int>(terms.size()); }
  // The number of the heaviest term that the node matches.
  int term_of(const Node& node) const;
  // "pool=spot", or "no term".
  std::string term_name(int term) const;

  friend bool operator==(const WeightPolicy&, const WeightPolicy&) = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash state, const WeightPolicy& policy) {
    return Hash::combine(std::move(state), policy.mode, policy.terms);
  }
};

// "3" or "10%", at least one.
std::optional<IntOrPercent> parse_moving_limit(std::string_view text);

// The nodes that a weighted pod may take for now. It only ever narrows what the filters allow.
struct NodeRestriction {
  struct Group {
    Symbol pool;
    Symbol zone;  // empty: any

    friend bool operator==(const Group&, const Group&) = default;
    template <class Hash>
    friend Hash AbslHashValue(Hash state, const Group& group) {
      return Hash::combine(std::move(state), group.pool, group.zone);
    }
  };

  const WeightPolicy* policy = nullptr;
  int first_term = 0;
  int last_term = 0;
  std::vector<Group> closed;
  int closed_from_term = 0;  // in heavier terms, `closed` does not apply

  bool admits(const Node& node) const { return admits(node, policy->term_of(node)); }
  bool admits(const Node& node, int its_term) const;

  friend bool operator==(const NodeRestriction&, const NodeRestriction&) = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash state, const NodeRestriction& r) {
    return Hash::combine(std::move(state), r.policy, r.first_term, r.last_term, r.closed, r.closed_from_term);
  }
};

}  // namespace stowage
