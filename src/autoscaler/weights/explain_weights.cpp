#include "autoscaler/weights/explain_weights.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <map>

#include "autoscaler/weights/move_plan.h"
#include "autoscaler/weights/move_rules.h"
#include "autoscaler/weights/routing.h"
#include "autoscaler/weights/trust.h"
#include "base/format.h"
#include "model/well_known.h"

namespace stowage {
namespace {

std::string words_for_moves(const ScalingContext& context, const Family& family, const Census& census,
                            const MovePlan& plan, const MovePlan::Move& first, int count) {
  using Need = MovePlan::Move::Need;
  const std::string to = family.policy.lane_name(first.to);
  const std::string pods = fmt::format("{} from {}", counted(count, "pod"), family.policy.lane_name(first.from));
  switch (first.need) {
    case Need::kNothing:
      return fmt::format("moving {} to {}, at most {} at a time", pods, to,
                         moving_limit(context.cluster, family, census));
    case Need::kNode:
      return fmt::format("adding nodes to {}, and then moving {}", to, pods);
    case Need::kProbe:
      return fmt::format("asking {} for one node, to see whether it has capacity again", to);
    case Need::kTime:
      break;
  }
  if (plan.proven_at == kNever) return fmt::format("moving {} to {} once the new nodes are up", pods, to);
  return fmt::format("moving {} to {} in {}, once its new nodes have proved to last", pods, to,
                     format_duration(plan.proven_at - context.cluster.now()));
}

std::vector<std::string> actions_for(const ScalingContext& context, const NodeGroups& groups, const Family& family,
                                     const Census& census) {
  std::optional<Prospects> prospects;
  const MovePlan plan = plan_moves(context, groups, family, census, [&]() -> Prospects& {
    return prospects ? *prospects : prospects.emplace(context, groups);
  });
  if (!plan.is_misplaced) return {};
  std::map<std::tuple<MovePlan::Move::Need, int, int>, std::pair<MovePlan::Move, int>> alike_moves;
  for (const MovePlan::Move& move : plan.moves) {
    ++alike_moves.try_emplace({move.need, move.from, move.to}, move, 0).first->second.second;
  }
  std::vector<std::string> actions;
  actions.reserve(alike_moves.size() + 2);
  for (const auto& [kind, moves] : alike_moves) {
    actions.push_back(words_for_moves(context, family, census, plan, moves.first, moves.second));
  }
  if (!plan.obstacle.empty()) actions.push_back("pods stay where they are: " + plan.obstacle);
  if (actions.empty()) actions.emplace_back("scale-down frees the nodes above the minimum, and moves their pods");
  Instant retry = kNever;
  for (const GroupState& state : groups.all()) {
    if (groups.is_backed_off(state)) retry = std::min(retry, state.backoff_until);
  }
  if (retry != kNever && !plan.obstacle.empty()) {
    actions.push_back(
        fmt::format("the next request for nodes is in {}", format_duration(retry - context.cluster.now())));
  }
  return actions;
}

// Whether no node can match both: they ask for different values of one label, or for it and for its absence.
bool exclude_each_other(const NodeSelectorTerm& a, const NodeSelectorTerm& b) {
  const auto rules_out = [](const Requirement& one, const Requirement& other) {
    if (one.key != other.key) return false;
    if (one.op == Operator::kExists) return other.op == Operator::kDoesNotExist;
    return one.op == Operator::kIn &&
           std::ranges::none_of(one.values, [&](Symbol value) { return other.accepts(value); });
  };
  return std::ranges::any_of(a.expressions, [&](const Requirement& x) {
    return std::ranges::any_of(b.expressions, [&](const Requirement& y) { return rules_out(x, y) || rules_out(y, x); });
  });
}

}  // namespace

std::string lasting_obstacle(const ScalingContext& context, NodeGroups& groups, const Family& family) {
  groups.refresh();
  std::optional<Prospects> prospects;
  const MovePlan plan = plan_moves(context, groups, family, Census(context.cluster, family), [&]() -> Prospects& {
    return prospects ? *prospects : prospects.emplace(context, groups);
  });
  return plan.is_misplaced && plan.moves.empty() ? plan.obstacle : "";
}

WeightsAnswer explain_weights(const ScalingContext& context, NodeGroups& groups, PodId id, bool is_hypothetical) {
  Cluster& cluster = context.cluster;
  groups.refresh();
  update_trust(context, groups);
  const Family family(cluster[id].owner, *cluster[id].cls);
  const WeightPolicy& policy = family.policy;
  const Lanes lanes(context, groups, policy);
  Census census(cluster, family);
  if (is_hypothetical) std::erase(census.waiting, id);

  WeightsAnswer answer{
      .mode = policy.mode, .pods = census.size(), .actions = actions_for(context, groups, family, census)};
  for (int lane = 0; lane <= policy.last_lane(); ++lane) {
    const bool is_term = lane < policy.last_lane();
    answer.terms.push_back({.name = policy.lane_name(lane),
                            .weight = is_term ? policy.lanes[lane].weight : 0,
                            .pods = static_cast<int>(census.placed[lane].size()),
                            .obstacle = is_term ? lanes.why_shut(lane) : ""});
    if (policy.mode == WeightMode::kRatio) answer.terms.back().share = family.shares.share(lane);
  }

  std::vector<PodId> queue = census.waiting;
  std::erase_if(queue, [&](PodId pod) { return pod != id && !cluster[pod].nominated_node.empty(); });
  std::ranges::sort(queue, {}, [&](PodId pod) { return cluster[pod].serial; });
  const bool is_waiting = std::ranges::find(queue, id) != queue.end();
  if (!is_waiting) queue.push_back(id);
  Prospects prospects(context, groups);
  cluster.place(id, {});
  for (const RouteChoice& choice : choose_routes(context, prospects, family, lanes, queue)) {
    if (choice.pod == id) answer.route = choice.route;
    if (choice.pod != id || is_waiting) ++answer.terms[choice.lane].waiting;
  }
  for (const WeightsAnswer::Term& term : answer.terms) {
    if (term.waiting == 0) continue;
    answer.actions.insert(answer.actions.begin(),
                          fmt::format("finding a node in {} for {}", term.name, counted(term.waiting, "waiting pod")));
  }
  if (answer.terms.back().pods + answer.terms.back().waiting == 0) answer.terms.pop_back();
  return answer;
}

std::string hint_at_ratio(const PodClass& pod) {
  const std::vector<PreferredNodeTerm>& terms = pod.spec->node_affinity.preferred;
  if (terms.size() < 2 || pod.annotations.has(known::kWeights)) return {};
  std::vector<int> weights;
  for (auto term = terms.begin(); term != terms.end(); ++term) {
    const auto excludes = [&](const PreferredNodeTerm& other) {
      return exclude_each_other(term->preference, other.preference);
    };
    if (!std::all_of(terms.begin(), term, excludes)) return {};
    weights.push_back(term->weight);
  }
  return fmt::format(
      "the node affinity weights {0} are scores, not shares: most pods go to the heaviest term, and the autoscaler "
      "ignores them. To split the pods {0}, annotate the pod template {1}: ratio; to fill the terms in turn, {1}: "
      "order",
      absl::StrJoin(weights, ":"), known::kWeights);
}

}  // namespace stowage
