#include "clusterautoscaler/scale_up_planner.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <numeric>

#include "base/check.h"
#include "base/format.h"
#include "clusterautoscaler/provisioning/pod_requirements.h"
#include "model/well_known.h"
#include "nodepools/events.h"

namespace stowage::clusterautoscaler {
namespace {

constexpr int kNoNodeLimit = std::numeric_limits<int>::max();

// Cluster Autoscaler's own list, and those that it adds on Google's, Amazon's and Microsoft's clouds.
constexpr std::array<std::string_view, 19> kLabelsThatSimilarGroupsDifferIn{
    "kubernetes.io/hostname",
    "topology.kubernetes.io/zone",
    "topology.kubernetes.io/region",
    "failure-domain.beta.kubernetes.io/zone",
    "failure-domain.beta.kubernetes.io/region",
    "beta.kubernetes.io/fluentd-ds-ready",
    "kops.k8s.io/instancegroup",
    "topology.gke.io/zone",
    "alpha.eksctl.io/nodegroup-name",
    "eks.amazonaws.com/nodegroup",
    "eks.amazonaws.com/sourceLaunchTemplateId",
    "eks.amazonaws.com/sourceLaunchTemplateVersion",
    "k8s.amazonaws.com/eniConfig",
    "lifecycle",
    "topology.ebs.csi.aws.com/zone",
    "topology.k8s.aws/zone-id",
    "agentpool",
    "kubernetes.azure.com/agentpool",
    "topology.disk.csi.azure.com/zone"};

Labels labels_that_matter(const Node& node, const nodepools::AutoscalerOptions& options) {
  Labels labels = node.meta.labels;
  for (const std::string_view key : kLabelsThatSimilarGroupsDifferIn) labels.erase(Symbol(key));
  for (const Symbol key : options.balancing_ignore_labels) labels.erase(key);
  return labels;
}

template <class Tolerance>
bool are_close(const ResourceList& a, const ResourceList& b, Tolerance tolerance_for) {
  return std::ranges::equal(a, b, [&](const ResourceList::Entry& x, const ResourceList::Entry& y) {
    const auto larger = static_cast<double>(std::max(x.amount, y.amount).milli());
    const auto smaller = static_cast<double>(std::min(x.amount, y.amount).milli());
    return x.name == y.name && larger - smaller <= larger * tolerance_for(x.name);
  });
}

ResourceList free_resources_of(const nodepools::NodeTemplate& node_template) {
  Resources room = Resources::from(node_template.node().allocatable);
  room.add(node_template.initial_pod_requests(), -1);
  ResourceList list;
  for (const auto& entry : node_template.node().allocatable) {
    list.set(entry.name, quantity_of(entry.name, std::max<int64_t>(room.get(entry.name), 0)));
  }
  return list;
}

// Compares two groups for --balance-similar-node-groups, as IsCloudProviderNodeInfoSimilar does.
bool are_similar(const nodepools::NodeTemplate& a, const nodepools::NodeTemplate& b,
                 const nodepools::AutoscalerOptions& options) {
  if (!options.balancing_labels.empty()) {
    return std::ranges::all_of(options.balancing_labels, [&](Symbol key) {
      return a.node().meta.labels.has(key) && a.node().meta.labels.find(key) == b.node().meta.labels.find(key);
    });
  }
  return are_close(a.node().capacity, b.node().capacity,
                   [&](Symbol name) { return name == known::kMemory ? options.memory_difference_ratio : 0; }) &&
         are_close(a.node().allocatable, b.node().allocatable,
                   [&](Symbol) { return options.max_allocatable_difference_ratio; }) &&
         are_close(free_resources_of(a), free_resources_of(b),
                   [&](Symbol) { return options.max_free_difference_ratio; }) &&
         labels_that_matter(a.node(), options) == labels_that_matter(b.node(), options);
}

// Hands nodes one by one to the smallest of these groups that has headroom. A tie goes to the first.
std::vector<nodepools::ScaleUpInfo> balance_scale_up(const nodepools::ClusterStateRegistry& groups,
                                                     std::span<const nodepools::NodeGroupState* const> among,
                                                     int nodes) {
  std::vector<nodepools::ScaleUpInfo> shares;
  for (const nodepools::NodeGroupState* state : among) shares.push_back({state});
  const auto can_grow = [&](const nodepools::ScaleUpInfo& share) {
    const PoolId pool = share.group->pool;
    if (share.nodes >= groups.headroom(*share.group)) return false;
    int pool_size = groups.pool_target(pool);
    for (const nodepools::ScaleUpInfo& other : shares) pool_size += other.group->pool == pool ? other.nodes : 0;
    return pool_size < groups.pool(*share.group).total_max_nodes;
  };
  const auto size_of = [&](const nodepools::ScaleUpInfo& share) { return groups.target(*share.group) + share.nodes; };
  for (; nodes > 0; --nodes) {
    nodepools::ScaleUpInfo* smallest = nullptr;
    for (nodepools::ScaleUpInfo& share : shares) {
      if ((smallest == nullptr || size_of(share) < size_of(*smallest)) && can_grow(share)) smallest = &share;
    }
    if (smallest == nullptr) break;
    ++smallest->nodes;
  }
  std::erase_if(shares, [](const nodepools::ScaleUpInfo& share) { return share.nodes == 0; });
  return shares;
}

// The next nodes of several groups, side by side in a WhatIf.
class NextNodes {
 public:
  explicit NextNodes(Cluster& cluster) : cluster_(cluster) {}

  void add(const nodepools::NodeTemplate& node_template) {
    nodes_.push_back(node_template.add_to(cluster_));
    for (const nodepools::NodeTemplate::InitialPod& pod : node_template.initial_pods()) initial_pods_.insert(pod.cls);
  }
  std::span<const NodeId> nodes() const { return nodes_; }

  // Returns whether a pod's status on one of them may differ from what it would be without the others.
  bool affect_each_other(const Pod& pod, const scheduler::FilterPlugins& filters) {
    if (filters.local_check_depends_on_other_nodes() || filters.get<scheduler::DynamicResources>().can_fail())
      return true;
    for (const PodClassList* counted : filters.counted_classes()) {
      if (std::ranges::any_of(*counted, [&](const PodClass* cls) { return initial_pods_.contains(cls); })) return true;
    }
    // A spread is measured from its emptiest domain, so they must bring none that it has not counted already.
    const auto& spread = filters.get<scheduler::PodTopologySpread>().terms();
    if (spread.empty()) return false;
    const bool counts_every_node = spread.size() == 1 && !spread[0].constraint->honor_node_taints &&
                                   pod.pinned_node.empty() && pod.spec().node_selector.empty() &&
                                   !pod.spec().node_affinity.required;
    return !counts_every_node || bring_a_domain(spread[0].pods.topology());
  }

 private:
  bool bring_a_domain(const TopologyDomains& topology) {
    const auto [entry, is_new] = brings_domain_.try_emplace(topology.key());
    absl::flat_hash_map<int32_t, int> own;
    for (const NodeId node : is_new ? nodes() : std::span<const NodeId>{}) {
      const int32_t domain = topology.domain_of(node.index);
      if (domain != TopologyDomains::kNoDomain && ++own[domain] == topology.nodes_in(domain)) entry->second = true;
    }
    return entry->second;
  }

  Cluster& cluster_;
  std::vector<NodeId> nodes_;
  absl::flat_hash_set<const PodClass*> initial_pods_;
  absl::flat_hash_map<Symbol, bool> brings_domain_;  // by topology key
};

class ScaleUpPlanner {
 public:
  ScaleUpPlanner(nodepools::ProjectedSnapshot& snapshot, std::span<const nodepools::EquivalentPods> sets)
      : snapshot_(snapshot),
        context_(snapshot.context()),
        groups_(snapshot.groups()),
        totals_(context_.cluster, groups_, context_.options),
        sets_(sets),
        reasons_by_set_(sets.size()),
        is_helped_(sets.size()) {}

  ScaleUpPlan make(Random& random) {
    for (const nodepools::NodeGroupState& state : groups_.all()) {
      if (is_grown_by_rules(groups_.pool(state))) continue;
      if (const std::string why = totals_.why_cannot_grow(state); why.empty()) {
        candidates_.push_back({&state});
      } else {
        ++skipped_groups_[why];
      }
    }
    assess_candidates();
    ScaleUpPlan plan;
    for (const Candidate& candidate : candidates_) {
      ExpansionOption option = option_for(candidate);
      if (option.estimate.nodes > 0) plan.options.push_back(std::move(option));
    }
    for (size_t set = 0; set < sets_.size(); ++set) {
      if (!is_helped_[set]) plan.remain_unschedulable.push_back({sets_[set], reasons_text(set)});
    }
    if (plan.options.empty()) return plan;
    if (!context_.cluster.all<ProvisioningPolicy>().empty()) keep_first_priorities(plan.options);

    const ExpansionOption& best = best_option(snapshot_, plan.options, random);
    plan.scale_ups = scale_ups_for(groups_, totals_, best);
    plan.helped = best.estimate.pods;
    return plan;
  }

 private:
  // A group that can grow, and the sets that fit its next node, in the order of `sets_`.
  struct Candidate {
    const nodepools::NodeGroupState* group;
    std::vector<const nodepools::EquivalentPods*> sets;
  };

  // Tries each set on each group's next node. Most sets need their filters built only once for all the groups.
  void assess_candidates() {
    assess_one_by_one(assess_side_by_side());
    STOWAGE_CHECK(agrees_with_one_by_one());
    std::erase_if(candidates_, [](const Candidate& candidate) { return candidate.sets.empty(); });
  }

  bool agrees_with_one_by_one() const {
    ScaleUpPlanner plain(snapshot_, sets_);
    for (const Candidate& candidate : candidates_) plain.candidates_.push_back({candidate.group});
    std::vector<size_t> all(sets_.size());
    std::iota(all.begin(), all.end(), 0);
    plain.assess_one_by_one(all);
    return plain.reasons_by_set_ == reasons_by_set_ &&
           std::ranges::equal(plain.candidates_, candidates_, {}, &Candidate::sets, &Candidate::sets);
  }

  void assess_one_by_one(const std::vector<size_t>& sets) {
    if (sets.empty()) return;
    for (Candidate& candidate : candidates_) {
      const WhatIf what_if(context_.cluster);
      const NodeId node = snapshot_.template_of(*candidate.group).add_to(context_.cluster);
      for (const size_t set : sets) assess(candidate, node, set, context_.filter_plugins(sets_[set].front()));
      std::ranges::sort(candidate.sets);
    }
  }

  // Returns the sets that have to be tried on one node at a time.
  std::vector<size_t> assess_side_by_side() {
    if (candidates_.empty()) return {};
    const WhatIf what_if(context_.cluster);
    NextNodes next(context_.cluster);
    for (const Candidate& candidate : candidates_) next.add(snapshot_.template_of(*candidate.group));
    std::vector<size_t> left;
    const nodepools::SetPrefetcher prefetcher(context_.cluster, {sets_.begin(), sets_.end()},
                                              nodepools::SetPrefetcher::Reads::kFirstPod);
    for (size_t set = 0; set < sets_.size(); ++set) {
      prefetcher.before(set);
      const scheduler::FilterPlugins filters = context_.filter_plugins(sets_[set].front());
      if (next.affect_each_other(context_.cluster[sets_[set].front()], filters)) {
        left.push_back(set);
        continue;
      }
      for (size_t i = 0; i < candidates_.size(); ++i) assess(candidates_[i], next.nodes()[i], set, filters);
    }
    return left;
  }

  void assess(Candidate& candidate, NodeId node, size_t set, const scheduler::FilterPlugins& filters) {
    std::vector<std::string> reasons = filters.reasons(node);
    const PodClass& pod = *context_.cluster[sets_[set].front()].cls;
    if (reasons.empty() &&
        is_provisioned_for_others(context_.options.provisioning, groups_.pool(*candidate.group), pod)) {
      reasons.emplace_back(kProvisionedForOthers);
    }
    for (const std::string& reason : reasons) ++reasons_by_set_[set][reason];
    if (!reasons.empty()) return;
    candidate.sets.push_back(&sets_[set]);
    is_helped_[set] = true;
  }

  bool is_zero_or_max(const Candidate& candidate) const {
    return groups_.group(*candidate.group).options.zero_or_max_node_scaling;
  }

  ExpansionOption option_for(const Candidate& candidate) {
    const nodepools::AutoscalerOptions& options = context_.options;
    const nodepools::NodeTemplate& node_template = snapshot_.template_of(*candidate.group);
    ExpansionOption option{candidate.group};
    int64_t most = groups_.headroom(*candidate.group);
    if (is_zero_or_max(candidate)) {
      option.estimate = estimate_nodes(context_, node_template, candidate.sets, static_cast<int>(most));
      if (option.estimate.nodes > 0) option.estimate.nodes = static_cast<int>(most);
      return option;
    }
    // A ratio or an order asks a pool's zones together, and so learns of a shortage in one round.
    const auto is_restricted = [&](const nodepools::EquivalentPods* set) {
      return context_.cluster[set->front()].restriction != nullptr;
    };
    const bool shares_within_pool = groups_.pool(*candidate.group).spec.location_policy == LocationPolicy::kBalanced ||
                                    std::ranges::any_of(candidate.sets, is_restricted);
    for (const Candidate& other : candidates_) {
      if (&other == &candidate || is_zero_or_max(other) || !std::ranges::includes(other.sets, candidate.sets)) continue;
      if ((shares_within_pool && other.group->pool == candidate.group->pool) ||
          (options.balance_similar_groups &&
           are_similar(node_template, snapshot_.template_of(*other.group), options))) {
        option.similar.push_back(other.group);
        most += groups_.headroom(*other.group);
      }
    }
    const int at_once = options.max_nodes_per_scale_up > 0 ? options.max_nodes_per_scale_up : kNoNodeLimit;
    most = std::min<int64_t>({most, at_once, totals_.nodes_left_in_cluster()});
    option.estimate = estimate_nodes(context_, node_template, candidate.sets, static_cast<int>(most));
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

  std::string reasons_text(size_t set) {
    for (const auto& [reason, count] : skipped_groups_) reasons_by_set_[set][reason] += count;
    std::vector<std::string> parts;
    for (const auto& [reason, count] : reasons_by_set_[set]) parts.push_back(fmt::format("{} {}", count, reason));
    return absl::StrJoin(parts, ", ");
  }

  using GroupsByReason = std::map<std::string, int>;  // how many groups give each reason

  nodepools::ProjectedSnapshot& snapshot_;
  const nodepools::ScalingContext& context_;
  const nodepools::ClusterStateRegistry& groups_;
  nodepools::ResourceLimiter totals_;
  std::span<const nodepools::EquivalentPods> sets_;
  GroupsByReason skipped_groups_;
  std::vector<GroupsByReason> reasons_by_set_;
  std::vector<bool> is_helped_;
  std::vector<Candidate> candidates_;
};

}  // namespace

ScaleUpPlan plan_scale_up(nodepools::ProjectedSnapshot& snapshot, std::span<const nodepools::EquivalentPods> sets,
                          Random& random) {
  return ScaleUpPlanner(snapshot, sets).make(random);
}

std::vector<nodepools::ScaleUpInfo> scale_ups_for(const nodepools::ClusterStateRegistry& groups,
                                                  const nodepools::ResourceLimiter& totals,
                                                  const ExpansionOption& option) {
  std::vector<const nodepools::NodeGroupState*> among{option.group};
  among.insert(among.end(), option.similar.begin(), option.similar.end());
  const int allowed = totals.nodes_allowed(groups.group(*option.group).template_node);
  return balance_scale_up(groups, among, std::min(option.estimate.nodes, allowed));
}

std::vector<nodepools::ScaleUpInfo> plan_scale_up_to_min_size(const nodepools::ProjectedSnapshot& snapshot) {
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
    const int allowed = std::min(totals.nodes_allowed(group.template_node), totals.nodes_left_in_cluster());
    if (const int lack = group.min_nodes - groups.target(*state); lack > 0) {
      return balance_scale_up(groups, {&state, 1}, std::min(lack, allowed));
    }
    if (const int lack = groups.pool(*state).spec.total_min_nodes.value_or(0) - groups.pool_target(state->pool);
        lack > 0) {
      std::vector<const nodepools::NodeGroupState*> zones = able;
      std::erase_if(zones, [&](const nodepools::NodeGroupState* other) { return other->pool != state->pool; });
      return balance_scale_up(groups, zones, std::min(lack, allowed));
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
