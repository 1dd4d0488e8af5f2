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
  std::vector<PreferredNodeTerm> preferred = affinity.preferred;
  std::ranges::stable_sort(preferred, std::greater{}, &PreferredNodeTerm::weight);
  for (PreferredNodeTerm& node_term : preferred) {
    const int weight = std::max(node_term.weight, 1);
    if (policy.mode == WeightMode::kRatio || policy.terms.empty() || policy.terms.back().weight != weight) {
      policy.terms.push_back({weight});
    }
    policy.terms.back().node_terms.push_back(std::move(node_term.preference));
  }
  const std::optional<Duration> wait = parse_duration(annotations.get(known::kMaxWait).view());
  if (wait && *wait >= 0s) policy.max_wait = *wait;
  policy.max_moving = parse_moving_limit(annotations.get(known::kMaxMoving).view()).value_or(policy.max_moving);
  policy.moves_last_pod = annotations.get(known::kMoveLastPod) == known::kTrue;
  return policy;
}

int WeightPolicy::term_of(const Node& node) const {
  const auto takes_node = [&](const NodeSelectorTerm& node_term) {
    return node_term.matches(node.meta.name, node.meta.labels);
  };
  const auto term =
      std::ranges::find_if(terms, [&](const Term& l) { return std::ranges::any_of(l.node_terms, takes_node); });
  return static_cast<int>(term - terms.begin());
}

std::string WeightPolicy::term_name(int term) const {
  if (term == last_term()) return "no term";
  std::string name;
  for (const NodeSelectorTerm& node_term : terms[term].node_terms)
    name += (name.empty() ? "" : " or ") + node_term.str();
  return name;
}

bool NodeRestriction::admits(const Node& node, int its_term) const {
  if (its_term < first_term || its_term > last_term) return false;
  if (closed.empty() || its_term < closed_from_term) return true;
  const Symbol pool = node.pool_name();
  const Symbol zone = node.zone();
  return std::ranges::none_of(
      closed, [&](const Group& group) { return group.pool == pool && (group.zone.empty() || group.zone == zone); });
}

}  // namespace stowage
