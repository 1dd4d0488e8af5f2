#include "explain/explain_weights.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <map>

#include "base/format.h"
#include "model/well_known.h"
#include "weights/move_plan.h"
#include "weights/move_rules.h"
#include "weights/term_assigner.h"

namespace stowage::explain {
namespace {

std::string words_for_moves(const nodepools::ScalingContext& context, const weights::WeightedPodSet& pod_set,
                            const weights::TermCounts& term_counts, const weights::MovePlan& plan,
                            const weights::MovePlan::Move& first, int count) {
  using Need = weights::MovePlan::Move::Need;
  const std::string to = pod_set.policy.term_name(first.to);
  const std::string pods = fmt::format("{} from {}", counted(count, "pod"), pod_set.policy.term_name(first.from));
  switch (first.need) {
    case Need::kNothing:
      return fmt::format("moving {} to {}, at most {} at a time", pods, to,
                         weights::moving_limit(context.cluster, pod_set, term_counts));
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

weights::MovePlan plan_all_moves(const weights::WeightsContext& context, const weights::WeightedPodSet& pod_set,
                                 const weights::TermCounts& term_counts) {
  std::optional<weights::PlacementSimulator> simulator;
  return weights::plan_moves(context, pod_set, term_counts, [&]() -> weights::PlacementSimulator& {
    return simulator ? *simulator : simulator.emplace(context);
  });
}

std::vector<std::string> actions_for(const weights::WeightsContext& context, const weights::WeightedPodSet& pod_set,
                                     const weights::TermCounts& term_counts) {
  const weights::MovePlan plan = plan_all_moves(context, pod_set, term_counts);
  if (!plan.is_misplaced) return {};
  std::map<std::tuple<weights::MovePlan::Move::Need, int, int>, std::pair<weights::MovePlan::Move, int>>
      equivalent_moves;
  for (const weights::MovePlan::Move& move : plan.moves) {
    ++equivalent_moves.try_emplace({move.need, move.from, move.to}, move, 0).first->second.second;
  }
  std::vector<std::string> actions;
  actions.reserve(equivalent_moves.size() + 2);
  for (const auto& [kind, moves] : equivalent_moves) {
    actions.push_back(words_for_moves(context, pod_set, term_counts, plan, moves.first, moves.second));
  }
  if (!plan.blocked_reason.empty()) actions.push_back("pods stay where they are: " + plan.blocked_reason);
  if (actions.empty()) actions.emplace_back("scale-down frees the nodes above the minimum, and moves their pods");
  Instant retry = kNever;
  for (const nodepools::NodeGroupState& state : context.groups.all()) {
    if (context.groups.is_backed_off(state)) retry = std::min(retry, state.backoff_until);
  }
  if (retry != kNever && !plan.blocked_reason.empty()) {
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

std::string why_pods_stay(const weights::WeightsContext& context, const weights::WeightedPodSet& pod_set) {
  context.groups.refresh();
  const weights::MovePlan plan = plan_all_moves(context, pod_set, weights::TermCounts(context.cluster, pod_set));
  return plan.is_misplaced && plan.moves.empty() ? plan.blocked_reason : "";
}

WeightsAnswer explain_weights(weights::WeightsContext& context, PodId id, bool is_hypothetical) {
  Cluster& cluster = context.cluster;
  context.groups.refresh();
  context.health.update();
  const weights::WeightedPodSet pod_set(cluster[id].owner, *cluster[id].cls);
  const WeightPolicy& policy = pod_set.policy;
  const weights::TermTargets targets(context, policy);
  weights::TermCounts term_counts(cluster, pod_set);
  if (is_hypothetical) std::erase(term_counts.waiting, id);

  WeightsAnswer answer{
      .mode = policy.mode, .pods = term_counts.size(), .actions = actions_for(context, pod_set, term_counts)};
  for (int term = 0; term <= policy.last_term(); ++term) {
    const bool is_term = term < policy.last_term();
    answer.terms.push_back({.name = policy.term_name(term),
                            .weight = is_term ? policy.terms[term].weight : 0,
                            .pods = static_cast<int>(term_counts.placed[term].size()),
                            .obstacle = is_term ? targets.why_term_cannot_grow(term) : ""});
    if (policy.mode == WeightMode::kRatio) answer.terms.back().share = pod_set.shares.share(term);
  }

  std::vector<PodId> queue = term_counts.waiting;
  std::erase_if(queue, [&](PodId pod) { return pod != id && !cluster[pod].nominated_node.empty(); });
  std::ranges::sort(queue, {}, [&](PodId pod) { return cluster[pod].serial; });
  const bool is_waiting = std::ranges::find(queue, id) != queue.end();
  if (!is_waiting) queue.push_back(id);
  weights::PlacementSimulator simulator(context);
  cluster.place(id, {});
  for (const weights::TermChoice& choice : weights::choose_restrictions(context, simulator, pod_set, targets, queue)) {
    if (choice.pod == id) answer.restriction = choice.restriction;
    if (choice.pod != id || is_waiting) ++answer.terms[choice.term].waiting;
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

}  // namespace stowage::explain
