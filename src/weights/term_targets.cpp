#include "weights/term_targets.h"

#include <absl/strings/str_join.h>

#include "base/format.h"
#include "clusterautoscaler/scale_up.h"
#include "nodepools/drainability.h"
#include "weights/group_health.h"

namespace stowage::weights {
namespace {

NodeRestriction::Group restriction_group(const NodePool& pool, size_t group) {
  return {pool.meta.name, pool.groups.size() == 1 ? Symbol{} : pool.groups[group].zone};
}

std::vector<NodeRestriction::Group> groups_above_minimum(const Cluster& cluster) {
  std::vector<NodeRestriction::Group> found;
  cluster.all<NodePool>().for_each([&](PoolId, const NodePool& pool) {
    for (size_t group = 0; group < pool.groups.size(); ++group) {
      if (!nodepools::is_at_minimum(pool, group)) found.push_back(restriction_group(pool, group));
    }
  });
  return found;
}

}  // namespace

TermTargets::TermTargets(const nodepools::ScalingContext& context, const nodepools::ClusterStateRegistry& groups,
                         const WeightPolicy& policy)
    : context_(context), groups_(groups), policy_(policy) {
  if (context.options.resizes_pools) unpaid_ = groups_above_minimum(context.cluster);
  std::vector<NodeRestriction::Group> unreliable;
  for (const nodepools::NodeGroupState& state : groups.all()) {
    if (recently_failed(groups, state) || stalls_at(groups, state, policy) <= context.cluster.now()) {
      unreliable.push_back(restriction_group(groups.pool(state), state.index));
    }
  }
  for (int term = 0; term <= policy.last_term(); ++term) {
    whole_.push_back(restriction(term, term));
    paid_.push_back(restriction(term, term, unpaid_));
    awaited_.push_back(restriction(term, term, unreliable));
  }
}

const NodeRestriction* TermTargets::restriction(int first, int last, std::vector<NodeRestriction::Group> closed,
                                                int closed_from) const {
  return context_.cluster.pod_index().intern(NodeRestriction{&policy_, first, last, std::move(closed), closed_from});
}

const NodeRestriction* TermTargets::anywhere() const { return restriction(0, policy_.last_term()); }

const NodeRestriction* TermTargets::no_heavier_than(int term) const {
  return restriction(term, policy_.last_term() - 1, unpaid_, term + 1);
}

std::vector<PlacementAttempt> TermTargets::order_steps() const {
  std::vector<PlacementAttempt> steps{room_in(0)};
  for (int term = 1; term < policy_.last_term(); ++term) steps.push_back(paid_room_in(term));
  steps.push_back(new_room_in(0));
  for (int term = 1; term <= policy_.last_term(); ++term) steps.insert(steps.end(), {room_in(term), new_room_in(term)});
  return steps;
}

std::vector<const nodepools::NodeGroupState*> TermTargets::groups_of(int term) const {
  std::vector<const nodepools::NodeGroupState*> found;
  for (const nodepools::NodeGroupState& state : groups_.all()) {
    if (policy_.term_of(groups_.group(state).template_node) == term) found.push_back(&state);
  }
  return found;
}

std::string TermTargets::why_shut(int term) const {
  if (!context_.options.resizes_pools) return "autoscaling is off";
  const nodepools::ResourceLimiter totals(context_.cluster, groups_, context_.options);
  std::vector<std::string> reasons;
  for (const nodepools::NodeGroupState* state : groups_of(term)) {
    const NodeGroup& group = groups_.group(*state);
    std::string why = clusterautoscaler::why_group_cannot_grow(context_.options, groups_, totals, *state);
    if (recently_failed(groups_, *state)) {
      why = "its last request for nodes failed";
    } else if (!awaited_[term]->admits(group.template_node)) {
      why = "its new nodes are overdue";
    } else if (why.empty()) {
      return {};
    }
    reasons.push_back(fmt::format("{}: {}", group.name, why));
  }
  if (!reasons.empty()) return absl::StrJoin(reasons, "; ");
  const auto matches_term = [&](const nodepools::NodeGroupState& state) {
    const ObjectMeta& node = groups_.group(state).template_node.meta;
    const auto takes_node = [&](const NodeSelectorTerm& node_term) {
      return node_term.matches(node.name, node.labels);
    };
    return term < policy_.last_term() && std::ranges::any_of(policy_.terms[term].node_terms, takes_node);
  };
  return std::ranges::any_of(groups_.all(), matches_term) ? "its nodes all belong to a heavier term"
                                                          : "no pool makes such nodes";
}

const NodeRestriction* restriction_after_drain(Cluster& cluster, const WeightPolicy& policy, int term) {
  if (term == policy.last_term()) return nullptr;
  if (policy.mode == WeightMode::kRatio) return cluster.pod_index().intern(NodeRestriction{&policy, term, term});
  return cluster.pod_index().intern(
      NodeRestriction{&policy, 0, policy.last_term() - 1, groups_above_minimum(cluster), term + 1});
}

void displace(Cluster& cluster, PodId id) {
  const Pod& pod = cluster[id];
  if (pod.is_weighted() && pod.node) {
    const NodeRestriction* restriction =
        restriction_after_drain(cluster, *pod.cls->weights, pod.cls->weights->term_of(cluster[pod.node]));
    cluster.update(id, [&](Pod& row) { row.restriction = restriction; });
  }
  cluster.place(id, {});
}

}  // namespace stowage::weights
