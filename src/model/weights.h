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
// It sorts nodes into lanes: one for each term, heaviest first, and a last one for the nodes that match none.
struct WeightPolicy {
  struct Lane {
    int weight = 0;
    std::vector<NodeSelectorTerm> terms;  // several only under `order`, where equal weights rank alike

    friend bool operator==(const Lane&, const Lane&) = default;
    template <class Hash>
    friend Hash AbslHashValue(Hash state, const Lane& lane) {
      return Hash::combine(std::move(state), lane.weight, lane.terms);
    }
  };

  WeightMode mode = WeightMode::kRatio;
  std::vector<Lane> lanes;
  Duration max_wait = 10min;
  IntOrPercent max_moving{10, true};
  bool moves_last_pod = false;

  // Nothing when the weights are scores, or there are none.
  static std::optional<WeightPolicy> of(const Labels& annotations, const NodeAffinity& affinity);

  int last_lane() const { return static_cast<int>(lanes.size()); }
  // That of the heaviest term that it matches.
  int lane_of(const Node& node) const;
  // "pool=spot", or "no term".
  std::string lane_name(int lane) const;

  friend bool operator==(const WeightPolicy&, const WeightPolicy&) = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash state, const WeightPolicy& policy) {
    return Hash::combine(std::move(state), policy.mode, policy.lanes);
  }
};

// "3" or "10%", at least one.
std::optional<IntOrPercent> parse_moving_limit(std::string_view text);

// The nodes that a weighted pod may take for now. It only ever narrows what the filters allow.
struct Route {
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
  int first_lane = 0;
  int last_lane = 0;
  std::vector<Group> closed;
  int closed_from_lane = 0;  // in heavier lanes, `closed` does not apply

  bool admits(const Node& node) const;

  friend bool operator==(const Route&, const Route&) = default;
  template <class Hash>
  friend Hash AbslHashValue(Hash state, const Route& r) {
    return Hash::combine(std::move(state), r.policy, r.first_lane, r.last_lane, r.closed, r.closed_from_lane);
  }
};

}  // namespace stowage
