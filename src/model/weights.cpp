#include "model/weights.h"

#include <algorithm>
#include <charconv>

#include "model/well_known.h"

namespace stowage {

std::string_view name_of(WeightMode mode) { return mode == WeightMode::kRatio ? "ratio" : "order"; }

std::optional<IntOrPercent> parse_moving_limit(std::string_view text) {
  IntOrPercent limit{.percent = text.ends_with('%')};
  if (limit.percent) text.remove_suffix(1);
  const auto [end, error] = std::from_chars(text.begin(), text.end(), limit.value);
  const bool is_valid = error == std::errc{} && end == text.end() && limit.value > 0;
  return is_valid && (!limit.percent || limit.value <= 100) ? std::optional(limit) : std::nullopt;
}

std::optional<WeightPolicy> WeightPolicy::of(const Labels& annotations, const NodeAffinity& affinity) {
  if (affinity.preferred.empty()) return std::nullopt;
  const Symbol word = annotations.get(known::kWeights);
  if (word != name_of(WeightMode::kRatio) && word != name_of(WeightMode::kOrder)) return std::nullopt;

  WeightPolicy policy{.mode = word == name_of(WeightMode::kRatio) ? WeightMode::kRatio : WeightMode::kOrder};
  std::vector<PreferredNodeTerm> terms = affinity.preferred;
  std::ranges::stable_sort(terms, std::greater{}, &PreferredNodeTerm::weight);
  for (PreferredNodeTerm& term : terms) {
    const int weight = std::max(term.weight, 1);
    if (policy.mode == WeightMode::kRatio || policy.lanes.empty() || policy.lanes.back().weight != weight) {
      policy.lanes.push_back({weight});
    }
    policy.lanes.back().terms.push_back(std::move(term.preference));
  }
  const std::optional<Duration> wait = parse_duration(annotations.get(known::kMaxWait).view());
  if (wait && *wait >= 0s) policy.max_wait = *wait;
  policy.max_moving = parse_moving_limit(annotations.get(known::kMaxMoving).view()).value_or(policy.max_moving);
  policy.moves_last_pod = annotations.get(known::kMoveLastPod) == known::kTrue;
  return policy;
}

int WeightPolicy::lane_of(const Node& node) const {
  const auto takes_node = [&](const NodeSelectorTerm& term) { return term.matches(node.meta.name, node.meta.labels); };
  const auto lane =
      std::ranges::find_if(lanes, [&](const Lane& l) { return std::ranges::any_of(l.terms, takes_node); });
  return static_cast<int>(lane - lanes.begin());
}

std::string WeightPolicy::lane_name(int lane) const {
  if (lane == last_lane()) return "no term";
  std::string name;
  for (const NodeSelectorTerm& term : lanes[lane].terms) name += (name.empty() ? "" : " or ") + term.str();
  return name;
}

bool Route::admits(const Node& node) const {
  const int lane = policy->lane_of(node);
  if (lane < first_lane || lane > last_lane) return false;
  if (closed.empty() || lane < closed_from_lane) return true;
  const Symbol pool = node.pool_name();
  const Symbol zone = node.zone();
  return std::ranges::none_of(
      closed, [&](const Group& group) { return group.pool == pool && (group.zone.empty() || group.zone == zone); });
}

}  // namespace stowage
