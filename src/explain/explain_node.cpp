#include <absl/strings/str_join.h>

#include <algorithm>

#include "base/format.h"
#include "explain/explain_disruption.h"
#include "explain/unremovable_causes.h"
#include "nodepools/projected_snapshot.h"
#include "nodepools/removal_simulator.h"
#include "nodepools/resource_limiter.h"
#include "state/prefetch.h"
#include "weights/min_size_nodes.h"

namespace stowage::explain {
namespace {

using nodepools::UnremovableReason;

struct ScaleDownCandidate {
  NodeId node;
  std::vector<UnremovableCause> alone;  // what keeps it if no other node goes
  UnremovableCause verdict;             // in the pass
  std::vector<nodepools::RemovalResult::Move> moves;
  double share = 0;
  bool is_empty = false;

  bool has(UnremovableReason reason) const {
    return std::ranges::find(alone, reason, &UnremovableCause::reason) != alone.end();
  }
};

// Cluster Autoscaler's own order: drains are tried on the nodes that pass the earlier checks, empty ones first, and
// only then counted against the minimums.
void simulate_scale_down(const nodepools::ProjectedSnapshot& snapshot, const nodepools::Destinations& destinations,
                         std::vector<ScaleDownCandidate>& cases) {
  const nodepools::ScalingContext& context = snapshot.context();
  std::vector<ScaleDownCandidate*> candidates;
  for (ScaleDownCandidate& one : cases) {
    if (one.alone.empty() || one.alone.front().reason >= UnremovableReason::kBlockedByPod) {
      candidates.push_back(&one);
    } else {
      one.verdict = one.alone.front();
    }
  }
  std::ranges::stable_sort(candidates, {},
                           [](const ScaleDownCandidate* one) { return std::pair(!one->is_empty, one->share); });
  nodepools::ScaleDownLimits limits(context.cluster, snapshot.groups(), context.options);
  nodepools::RemovalSimulator trial(context, destinations);
  for (ScaleDownCandidate* one : candidates) {
    // Its own blocker is the one to name, not a pod that has come to it in the pass.
    if (one->has(UnremovableReason::kBlockedByPod)) {
      one->verdict = one->alone.front();
      continue;
    }
    nodepools::RemovalResult drain = trial.drain(one->node);
    one->verdict = {drain.reason, drain.pod, drain.block};
    one->moves = std::move(drain.moves);
    if (!drain.can_go()) continue;
    const nodepools::NodeGroupState& state = *snapshot.groups().of(one->node);
    one->verdict.reason = limits.unremovable_reason(state);
    if (one->verdict.reason == UnremovableReason::kNone) limits.take(state);
  }
}

void add_removal_notes(const nodepools::ScalingContext& context, const ScaleDownCandidate& one, NodeVerdict& verdict) {
  constexpr size_t kMaxMovesShown = 5;
  const nodepools::AutoscalerOptions& options = context.options;
  const Duration wait = nodepools::unneeded_time_of(context.cluster, context.cluster[one.node], options);
  verdict.notes.push_back(options.scale_down_enabled
                              ? fmt::format("it goes once it has been unneeded for {}", format_duration(wait))
                              : "it stays all the same, because --scale-down-enabled is false");
  if (!verdict.utilization.is_low()) {
    verdict.notes.emplace_back("it is busy, but its pods have an order, which frees the nodes above a pool's minimum");
  }
  std::vector<std::string> moves;
  for (const nodepools::RemovalResult::Move& move : one.moves) {
    const Pod& pod = context.cluster[move.pod];
    if (moves.size() < kMaxMovesShown) moves.push_back(fmt::format("{} on {}", pod.key(), move.to));
    if (const PdbId budget = nodepools::exhausted_budget(context.cluster, pod)) {
      verdict.notes.push_back(fmt::format("the drain will fail while PodDisruptionBudget {} refuses to let {} go",
                                          context.cluster[budget].meta.key(), pod.key()));
    }
  }
  if (one.moves.size() > moves.size()) moves.push_back(fmt::format("{} more", one.moves.size() - moves.size()));
  if (!moves.empty()) verdict.notes.push_back("there is room for " + absl::StrJoin(moves, ", "));
}

NodeVerdict verdict_of(const nodepools::ScalingContext& context, const nodepools::Destinations& destinations,
                       const ScaleDownCandidate& one) {
  const Cluster& cluster = context.cluster;
  NodeVerdict verdict{.name = cluster[one.node].meta.name,
                      .pool = cluster[one.node].pool_name(),
                      .utilization = nodepools::utilization_of(cluster, one.node, context.options),
                      .removable = one.verdict.reason == UnremovableReason::kNone,
                      .price = nodepools::price_of(cluster, cluster[one.node])};
  // Autopilot bills the pods, which would run elsewhere.
  if (verdict.price && verdict.price->source == Price::Source::kAutopilot) verdict.price->per_hour = 0;
  if (verdict.removable) {
    add_removal_notes(context, one, verdict);
    return verdict;
  }
  const bool is_due_to_others = !one.has(one.verdict.reason);
  if (is_due_to_others) verdict.blockers.push_back(describe(context, destinations, one.node, one.verdict, true));
  for (const UnremovableCause& cause : one.alone)
    verdict.blockers.push_back(describe(context, destinations, one.node, cause, false));

  const bool is_needed =
      one.has(UnremovableReason::kNotUnderutilized) && one.has(UnremovableReason::kNoPlaceToMovePods);
  if (is_needed) {
    verdict.notes.emplace_back("the cluster needs this node: it is busy, and its pods do not all fit elsewhere");
  } else if (!one.alone.empty()) {
    const bool lacks_places = one.has(UnremovableReason::kNoPlaceToMovePods);
    suggest_fixes(context, destinations, one.node, lacks_places ? std::optional(one.alone.back()) : std::nullopt,
                  verdict);
  }
  verdict.is_blocked =
      verdict.utilization.is_low() && (one.verdict.reason == UnremovableReason::kScaleDownDisabledAnnotation ||
                                       one.verdict.reason == UnremovableReason::kDoNotDisruptAnnotation ||
                                       one.verdict.reason == UnremovableReason::kBlockedByPod ||
                                       one.verdict.reason == UnremovableReason::kNoPlaceToMovePods);
  return verdict;
}

}  // namespace

ScaleDownAnswer explain_nodes(Cluster& cluster, const SchedulerProfiles& profiles,
                              const nodepools::AutoscalerOptions& options, NodeId only,
                              const karpenter::ClusterState* running) {
  std::vector<NodeId> nodes = only ? std::vector{only} : cluster.nodes().ids();
  std::ranges::sort(nodes, {}, [&](NodeId id) { return cluster[id].meta.name.view(); });
  const nodepools::ScalingContext context{cluster, profiles, options};
  ScaleDownAnswer answer{.nodes = explain_karpenter_nodes(context, only, running)};
  std::erase_if(nodes, [&](NodeId id) { return static_cast<bool>(cluster.karpenter_pool_of(cluster[id])); });
  nodepools::ClusterStateRegistry groups(cluster, options);
  const nodepools::ProjectedSnapshot snapshot(context, groups, nodepools::pods_needing_nodes(context));
  const nodepools::Destinations& destinations = snapshot.destinations();

  std::vector<ScaleDownCandidate> cases;
  cases.reserve(nodes.size());
  for (const NodeId node : nodes) {
    prefetch_pods(cluster, cluster.node_info(node).pods);
    cases.push_back({.node = node,
                     .alone = causes_short_of_a_drain(context, node),
                     .share = nodepools::utilization_of(cluster, node, options).share,
                     .is_empty = !nodepools::has_pods_to_move(cluster, node)});
  }
  std::vector<NodeId> spare = weights::nodes_that_orders_would_free({context, groups}).nodes;
  std::ranges::sort(spare);
  for (ScaleDownCandidate& one : cases) {
    const bool is_only_busy = one.alone.size() == 1 && one.has(UnremovableReason::kNotUnderutilized);
    if (is_only_busy && std::ranges::binary_search(spare, one.node) && !cause_in_drain(context, destinations, one.node))
      one.alone.clear();
  }
  simulate_scale_down(snapshot, destinations, cases);

  for (ScaleDownCandidate& one : cases) {
    if (one.verdict.reason != UnremovableReason::kNone) {
      if (const auto cause = cause_in_drain(context, destinations, one.node)) one.alone.push_back(*cause);
    }
    NodeVerdict& verdict = answer.nodes.emplace_back(verdict_of(context, destinations, one));
    if (verdict.removable && !groups.cluster_is_healthy()) {
      verdict.notes.emplace_back("nothing is removed while so many of the cluster's nodes are unready");
    }
  }
  std::ranges::sort(answer.nodes, {}, [](const NodeVerdict& verdict) { return verdict.name.view(); });
  for (const NodeVerdict& verdict : answer.nodes) {
    if (!verdict.is_blocked) continue;
    ++answer.blocked_nodes;
    if (verdict.price) {
      answer.blocked_cost_per_month += verdict.price->per_hour * nodepools::kHoursPerMonth;
    } else {
      ++answer.blocked_without_price;
    }
  }
  return answer;
}

}  // namespace stowage::explain
