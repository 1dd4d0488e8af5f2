#include "weights/deletion_cost_controller.h"

#include <algorithm>

#include "base/random.h"
#include "base/sort_by_key.h"
#include "model/well_known.h"

namespace stowage::weights {
namespace {

constexpr Duration kPauseAfterFailedPatch = 1s;
// A pass looks at every pod of a pod set, so a large one is not gone through again at each change.
constexpr int kPodsPerSecondOfPause = 100;
constexpr Duration kMaxCostPause = 30s;

bool honours_deletion_costs(const Workload* owner) {
  return owner != nullptr &&
         (owner->kind == WorkloadKind::kReplicaSet || owner->kind == WorkloadKind::kReplicationController);
}

using DeletionCosts = std::vector<action::SetDeletionCost>;

void add_ratio_costs(const Cluster& cluster, const Apportionment& shares, int term, std::vector<PodId> pods,
                     DeletionCosts& costs) {
  std::vector<bool> is_taken(pods.size());
  std::erase_if(pods, [&](PodId id) {
    const int64_t nth = shares.nth_at(term, -int64_t{cluster[id].deletion_cost});
    if (nth < 0 || nth >= std::ssize(is_taken) || is_taken[nth]) return false;
    is_taken[nth] = true;
    costs.push_back({id, cluster[id].deletion_cost});
    return true;
  });
  // Node by node, so that scale-in empties the newest nodes.
  sort_by_key(pods, [&](PodId id) {
    const Pod& pod = cluster[id];
    return std::tuple(pod.node ? cluster[pod.node].meta.created : kNever, pod.node, pod.serial);
  });
  int64_t nth = 0;
  for (const PodId id : pods) {
    while (is_taken[nth]) ++nth;
    costs.push_back({id, static_cast<int32_t>(-std::min<int64_t>(shares.place(term, nth++), INT32_MAX))});
  }
}

// The wider key that a pod set's pods are spread over, if any.
Symbol spread_key_of(const Cluster& cluster, const TermCounts& term_counts) {
  const auto term =
      std::ranges::find_if(term_counts.placed, [](const std::vector<PodId>& pods) { return !pods.empty(); });
  if (term == term_counts.placed.end()) return {};
  for (const SpreadConstraint& constraint : cluster[term->front()].spec().spread) {
    if (constraint.topology_key != known::kHostname) return constraint.topology_key;
  }
  return {};
}

// Deals each term's places out anew, so that however many are taken from the start, the domains are as even as they can
// be. A pod keeps its place where that does no harm.
void even_out_domains(const Cluster& cluster, const WeightPolicy& policy, Symbol key, DeletionCosts& costs) {
  std::ranges::sort(costs, std::greater{}, &action::SetDeletionCost::cost);
  struct Share {
    int32_t domain;
    std::vector<std::pair<size_t, PodId>> pods;  // each with the place that it has, the earliest at the back
  };
  const TopologyDomains& topology = cluster.node_index().topology(key);
  std::vector<std::vector<Share>> left(policy.last_term() + 1);  // by term
  std::vector<int> terms(costs.size());
  for (size_t place = costs.size(); place-- > 0;) {
    const PodId pod = costs[place].pod;
    const NodeId node = cluster[pod].node;
    terms[place] = node ? cluster.node_index().term_of(policy, node) : policy.last_term();
    const int32_t domain = std::max(node ? topology.domain_of(node.index) : 0, TopologyDomains::kEmptyValue);
    std::vector<Share>& shares = left[terms[place]];
    const auto share = std::ranges::find(shares, domain, &Share::domain);
    (share != shares.end() ? *share : shares.emplace_back(Share{domain})).pods.emplace_back(place, pod);
  }
  std::vector<int> taken(topology.domain_slots());
  for (size_t place = 0; place < costs.size(); ++place) {
    std::vector<Share>& shares = left[terms[place]];
    const auto emptiest = std::ranges::min_element(
        shares, {}, [&](const Share& share) { return std::pair(taken[share.domain], share.pods.back().first); });
    ++taken[emptiest->domain];
    costs[place].pod = emptiest->pods.back().second;
    emptiest->pods.pop_back();
    if (emptiest->pods.empty()) shares.erase(emptiest);
  }
}

// From the top: seven bits of tier, whether the node can be freed, seven of emptiness, and sixteen that tell nodes
// apart.
int32_t order_cost(const Cluster& cluster, const WeightPolicy& policy, int term, NodeId node,
                   MinSizeNodes& min_size_nodes) {
  if (!node) return -INT32_MAX;
  const int tier = min_size_nodes.tier_of(policy, term, node);
  int32_t rank = std::min(tier, 126) << 24;
  // Among nodes that stay anyway, the ReplicaSet's own choice keeps the pods spread.
  if (min_size_nodes.is_paid_for(node)) return -rank;
  rank |= (min_size_nodes.has_only_ordered_pods(node) ? 1 : 0) << 23;
  rank |= (100 - min_size_nodes.fullness(node)) << 16;
  rank |= static_cast<int32_t>(stable_hash(cluster[node].meta.name.view()) & 0xffff);
  return -rank;
}

}  // namespace

void DeletionCostController::reconcile() {
  const Cluster& cluster = context_.cluster;
  pod_sets_.costs_are_stale = false;
  context_.groups.refresh();
  MinSizeNodes min_size_nodes(context_);
  int pods = 0;
  for (WeightedPodSetIndex::Entry& entry : pod_sets_.all()) {
    if (!std::exchange(entry.costs_are_stale, false) || !honours_deletion_costs(cluster.get(entry.pod_set.owner)))
      continue;
    pods = std::max(pods, entry.pods);
    for (const auto& wanted :
         deletion_costs(cluster, entry.pod_set, TermCounts(cluster, entry.pod_set), min_size_nodes)) {
      if (cluster[wanted.pod].deletion_cost == wanted.cost) continue;
      ++unanswered_;
      writer_.send(wanted, *this);
    }
  }
  if (pods >= 5 * kPodsPerSecondOfPause) {
    not_before_ = cluster.now() + std::min<Duration>(pods / kPodsPerSecondOfPause * 1s, kMaxCostPause);
  }
}

void DeletionCostController::on_result(const Action& action, ActionResult outcome) {
  --unanswered_;
  const Pod* pod = context_.cluster.get(std::get<action::SetDeletionCost>(action).pod);
  if (outcome == ActionResult::kDone || pod == nullptr || !pod->is_weighted()) return;
  pod_sets_.costs_are_stale = pod_sets_.entry_of(*pod).costs_are_stale = true;
  not_before_ = context_.cluster.now() + kPauseAfterFailedPatch;
}

std::vector<action::SetDeletionCost> deletion_costs(const Cluster& cluster, const WeightedPodSet& pod_set,
                                                    const TermCounts& term_counts, MinSizeNodes& min_size_nodes) {
  DeletionCosts costs;
  absl::flat_hash_map<NodeId, int32_t> by_node;
  for (int term = 0; term <= pod_set.policy.last_term(); ++term) {
    if (pod_set.policy.mode == WeightMode::kRatio) {
      add_ratio_costs(cluster, pod_set.shares, term, term_counts.placed[term], costs);
      continue;
    }
    for (const PodId id : term_counts.placed[term]) {
      const auto [entry, is_new] = by_node.try_emplace(cluster[id].node);
      if (is_new) entry->second = order_cost(cluster, pod_set.policy, term, entry->first, min_size_nodes);
      costs.push_back({id, entry->second});
    }
  }
  const Symbol spread_key = pod_set.policy.mode == WeightMode::kRatio ? spread_key_of(cluster, term_counts) : Symbol{};
  if (!spread_key.empty()) even_out_domains(cluster, pod_set.policy, spread_key, costs);
  for (auto& [id, cost] : costs) {
    if (cluster[id].deletion_cost_owner == CostOwner::kOther) cost = cluster[id].deletion_cost;
  }
  return costs;
}

}  // namespace stowage::weights
