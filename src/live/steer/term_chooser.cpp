#include "live/steer/term_chooser.h"

#include <algorithm>

#include "base/format.h"
#include "live/steer/pin_rules.h"

namespace stowage::live {
namespace {

bool matches_node_or_pool(const SteeringContext& context, const NodeSelectorTerm& term) {
  const Cluster& cluster = context.scaling.cluster;
  const auto matches = [&](const Node& node) { return term.matches(node.meta.name, node.meta.labels); };
  return std::ranges::any_of(context.groups.all(),
                             [&](const GroupState& state) { return matches(context.groups.group(state).sample); }) ||
         std::ranges::any_of(cluster.nodes().ids(), [&](NodeId id) { return matches(cluster[id]); });
}

}  // namespace

TermChooser::TermChooser(const SteeringContext& context, Prospects& prospects, const Family& family)
    : context_(context),
      prospects_(prospects),
      family_(family),
      lanes_(context.scaling, context.groups, family.policy),
      counts_(Census(context.scaling.cluster, family).counts()) {}

bool TermChooser::works(PodId pod, const LaneStep& step) {
  if (!step.waits) return static_cast<bool>(prospects_.seat(pod, step.route, Prospects::Room::kNow));
  if (prospects_.seat(pod, step.route, Prospects::Room::kComing)) return true;
  if (context_.shortages.is_in_doubt(family_.policy, step.lane)) return false;
  const bool can_grow = lanes_.groups_of(step.lane).empty() ? fits_empty_node(pod, step.lane)
                                                            : prospects_.group_to_grow(pod, step.route) != nullptr;
  return can_grow || prospects_.seat(pod, step.route, Prospects::Room::kBeingFreed);
}

// Nodes of no known pool are all that shows what a new node of their term would be like.
bool TermChooser::fits_empty_node(PodId pod, int lane) const {
  const Cluster& cluster = context_.scaling.cluster;
  const FitCheck check = context_.scaling.fit_check(pod);
  return std::ranges::any_of(cluster.nodes().ids(), [&](NodeId id) {
    if (family_.policy.lane_of(cluster[id]) != lane) return false;
    NodeLoad empty;
    empty.set_room(cluster[id]);
    return check.check(id, empty) == Rejection::kNone;
  });
}

bool TermChooser::keep_in(PodId pod, int lane) {
  ++counts_[lane];
  return works(pod, lanes_.room_in(lane)) || works(pod, lanes_.new_room_in(lane));
}

std::optional<int> TermChooser::choose(PodId pod) {
  const Cluster& cluster = context_.scaling.cluster;
  last_asked_ = pod;
  if (std::string why = why_not_pinned(context_.scaling, cluster[pod]); !why.empty()) {
    refusals_.insert(std::move(why));
    return std::nullopt;
  }
  const bool may_wait = can_be_replaced(cluster, cluster[pod]);
  std::vector<LaneStep> steps;
  if (family_.policy.mode == WeightMode::kOrder) {
    steps = lanes_.order_steps();
  } else {
    std::vector<int> ranked;
    family_.shares.rank_by_next_place(counts_, ranked);
    for (const int lane : ranked) steps.insert(steps.end(), {lanes_.room_in(lane), lanes_.new_room_in(lane)});
  }
  for (const LaneStep& step : steps) {
    if (step.lane == family_.policy.last_lane() || (step.waits && !may_wait) || !works(pod, step)) continue;
    ++counts_[step.lane];
    return step.lane;
  }
  return std::nullopt;
}

std::vector<Event> TermChooser::warnings() const {
  if (!last_asked_) return {};
  const Cluster& cluster = context_.scaling.cluster;
  std::vector<Event> events;
  const auto warn = [&](std::string_view reason, std::string message) {
    events.push_back(weights_event(ref_to_family(cluster, cluster[last_asked_]), reason, std::move(message)));
    events.back().warning = true;
  };
  for (const std::string& why : refusals_) warn("WeightsIgnored", "A pod is not pinned to a term: " + why);
  for (const WeightPolicy::Lane& lane : family_.policy.lanes) {
    for (const NodeSelectorTerm& term : lane.terms) {
      if (matches_node_or_pool(context_, term)) continue;
      warn("WeightsUnknownTerm", fmt::format("No node or known pool matches {}, so no pod waits for it. Check the "
                                             "label, or declare the pool if it has no nodes now",
                                             term.str()));
    }
  }
  return events;
}

}  // namespace stowage::live
