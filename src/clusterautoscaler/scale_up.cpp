#include "clusterautoscaler/scale_up.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <limits>
#include <map>

#include "base/format.h"
#include "clusterautoscaler/provisioning/pod_requirements.h"
#include "nodepools/events.h"

namespace stowage::clusterautoscaler {
namespace {

constexpr int kNoNodeLimit = std::numeric_limits<int>::max();

class ScaleUpDecision {
 public:
  ScaleUpDecision(nodepools::ProjectedSnapshot& snapshot, std::span<const nodepools::EquivalentPods> sets)
      : snapshot_(snapshot),
        context_(snapshot.context()),
        groups_(snapshot.groups()),
        totals_(context_.cluster, groups_, context_.options),
        sets_(sets),
        objections_(sets.size()),
        is_helped_(sets.size()) {}

  ScaleUpPlan make(Random& random) {
    for (const nodepools::NodeGroupState& state : groups_.all()) {
      if (!is_grown_by_rules(groups_.pool(state))) assess(state);
    }
    ScaleUpPlan plan;
    for (const Candidate& candidate : candidates_) {
      ExpansionOption option = option_for(candidate);
      if (option.estimate.nodes > 0) plan.options.push_back(std::move(option));
    }
    for (size_t set = 0; set < sets_.size(); ++set) {
      if (!is_helped_[set]) plan.refusals.push_back({sets_[set], refusal_text(set)});
    }
    if (plan.options.empty()) return plan;
    if (!context_.cluster.all<ProvisioningPolicy>().empty()) keep_first_priorities(plan.options);

    const ExpansionOption& best = choose_option(snapshot_, plan.options, random);
    std::vector<const nodepools::NodeGroupState*> among{best.group};
    among.insert(among.end(), best.similar.begin(), best.similar.end());
    const int allowed = totals_.room_for(groups_.group(*best.group).template_node);
    plan.growth = share_out(groups_, among, std::min(best.estimate.nodes, allowed));
    plan.helped = best.estimate.pods;
    return plan;
  }

 private:
  // A group that can grow, and the sets that fit its next node, in the order of `sets_`.
  struct Candidate {
    const nodepools::NodeGroupState* group;
    std::vector<const nodepools::EquivalentPods*> sets;
  };

  void assess(const nodepools::NodeGroupState& state) {
    if (const std::string why = totals_.why_cannot_grow(state); !why.empty()) {
      ++general_objections_[why];
      return;
    }
    const nodepools::NodeTemplate& shape = snapshot_.template_of(state);
    const WhatIf what_if(context_.cluster);
    const NodeId node = shape.add_to(context_.cluster);
    Candidate candidate{&state};
    for (size_t set = 0; set < sets_.size(); ++set) {
      std::vector<std::string> reasons = context_.filter_plugins(sets_[set].front()).reasons(node);
      const PodClass& pod = *context_.cluster[sets_[set].front()].cls;
      if (reasons.empty() && is_provisioned_for_others(context_.options.provisioning, groups_.pool(state), pod)) {
        reasons.emplace_back(kProvisionedForOthers);
      }
      for (const std::string& reason : reasons) ++objections_[set][reason];
      if (!reasons.empty()) continue;
      candidate.sets.push_back(&sets_[set]);
      is_helped_[set] = true;
    }
    if (!candidate.sets.empty()) candidates_.push_back(std::move(candidate));
  }

  bool is_zero_or_max(const Candidate& candidate) const {
    return groups_.group(*candidate.group).options.zero_or_max_node_scaling;
  }

  ExpansionOption option_for(const Candidate& candidate) {
    const nodepools::AutoscalerOptions& options = context_.options;
    const nodepools::NodeTemplate& shape = snapshot_.template_of(*candidate.group);
    ExpansionOption option{candidate.group};
    int64_t most = groups_.headroom(*candidate.group);
    if (is_zero_or_max(candidate)) {
      option.estimate = estimate_nodes(context_, shape, candidate.sets, static_cast<int>(most));
      if (option.estimate.nodes > 0) option.estimate.nodes = static_cast<int>(most);
      return option;
    }
    // A ratio or an order asks a pool's zones together, and so learns of a shortage in one round.
    const auto is_restricted = [&](const nodepools::EquivalentPods* set) {
      return context_.cluster[set->front()].restriction != nullptr;
    };
    const bool shares_within_pool = std::ranges::any_of(candidate.sets, is_restricted);
    for (const Candidate& other : candidates_) {
      if (&other == &candidate || is_zero_or_max(other) || !std::ranges::includes(other.sets, candidate.sets)) continue;
      if ((shares_within_pool && other.group->pool == candidate.group->pool) ||
          (options.balance_similar_groups && are_similar(shape, snapshot_.template_of(*other.group), options))) {
        option.similar.push_back(other.group);
        most += groups_.headroom(*other.group);
      }
    }
    const int at_once = options.max_nodes_per_scale_up > 0 ? options.max_nodes_per_scale_up : kNoNodeLimit;
    most = std::min<int64_t>({most, at_once, totals_.nodes_left_in_cluster()});
    option.estimate = estimate_nodes(context_, shape, candidate.sets, static_cast<int>(most));
    return option;
  }

  // Of the groups that carry one ComputeClass, only those of its earliest priority stay.
  void keep_first_priorities(std::vector<ExpansionOption>& options) const {
    const auto standing = [&](const ExpansionOption& option) {
      const Node& sample = groups_.group(*option.group).template_node;
      return std::pair(sample.meta.labels.get(kComputeClassLabel),
                       nodepools::compute_class_rank(context_.cluster, sample));
    };
    std::map<Symbol, size_t> earliest;
    for (const ExpansionOption& option : options) {
      const auto [name, rank] = standing(option);
      size_t& best = earliest.try_emplace(name, rank).first->second;
      best = std::min(best, rank);
    }
    std::erase_if(options, [&](const ExpansionOption& option) {
      return standing(option).second > earliest[standing(option).first];
    });
  }

  std::string refusal_text(size_t set) {
    for (const auto& [reason, count] : general_objections_) objections_[set][reason] += count;
    std::vector<std::string> parts;
    for (const auto& [reason, count] : objections_[set]) parts.push_back(fmt::format("{} {}", count, reason));
    return absl::StrJoin(parts, ", ");
  }

  using Objections = std::map<std::string, int>;  // how many groups give each reason

  nodepools::ProjectedSnapshot& snapshot_;
  const nodepools::ScalingContext& context_;
  const nodepools::ClusterStateRegistry& groups_;
  nodepools::ResourceLimiter totals_;
  std::span<const nodepools::EquivalentPods> sets_;
  Objections general_objections_;
  std::vector<Objections> objections_;
  std::vector<bool> is_helped_;
  std::vector<Candidate> candidates_;
};

}  // namespace

ScaleUpPlan plan_scale_up(nodepools::ProjectedSnapshot& snapshot, std::span<const nodepools::EquivalentPods> sets,
                          Random& random) {
  return ScaleUpDecision(snapshot, sets).make(random);
}

std::vector<nodepools::ScaleUpInfo> plan_growth_to_minimum(const nodepools::ProjectedSnapshot& snapshot) {
  const nodepools::ClusterStateRegistry& groups = snapshot.groups();
  const nodepools::AutoscalerOptions& options = snapshot.context().options;
  const nodepools::ResourceLimiter totals(snapshot.context().cluster, groups, options);
  std::vector<const nodepools::NodeGroupState*> able;
  for (const nodepools::NodeGroupState& state : groups.all()) {
    if (totals.why_cannot_grow(state).empty()) able.push_back(&state);
  }
  // One group or pool in a scan, so that the cluster's limits are reckoned afresh for the next.
  for (const nodepools::NodeGroupState* state : able) {
    const NodeGroup& group = groups.group(*state);
    const int allowed = std::min(totals.room_for(group.template_node), totals.nodes_left_in_cluster());
    if (const int lack = group.min_nodes - groups.target(*state); lack > 0) {
      return share_out(groups, {&state, 1}, std::min(lack, allowed));
    }
    if (const int lack = groups.pool(*state).spec.total_min_nodes.value_or(0) - groups.pool_target(state->pool);
        lack > 0) {
      std::vector<const nodepools::NodeGroupState*> zones = able;
      std::erase_if(zones, [&](const nodepools::NodeGroupState* other) { return other->pool != state->pool; });
      return share_out(groups, zones, std::min(lack, allowed));
    }
  }
  return {};
}

void record_triggered_scale_up(Cluster& cluster, std::span<const PodId> pods, const std::string& detail) {
  const std::string message = "pod triggered scale-up: " + detail;
  const Pod* last = nullptr;
  for (const PodId id : pods) {
    if (!cluster.events().keeps_routine() && last != nullptr && scheduler::equivalent(*last, cluster[id])) continue;
    last = &cluster[id];
    cluster.record(nodepools::scaling_event(ref_to(*last), "TriggeredScaleUp", message));
  }
}

}  // namespace stowage::clusterautoscaler
