#include "nodepools/removal_simulator.h"

#include "nodepools/node_template.h"

namespace stowage::nodepools {

RemovalResult RemovalSimulator::attempt(NodeId node, bool keep) {
  Cluster& cluster = context_.cluster;
  RemovalResult verdict;
  for (const PodId id : cluster.node_info(node).pods) {
    ++steps_;
    if (verdict.pod && cluster[verdict.pod].serial < cluster[id].serial) continue;
    const BlockingPodReason block = scale_down_blocking_reason(cluster, cluster[id], context_.options, spent_);
    if (block != BlockingPodReason::kNone) verdict = {UnremovableReason::kBlockedByPod, id, block};
  }
  if (!verdict.can_go()) return verdict;

  WhatIf what_if(cluster);
  for (const EquivalentPods& set : remove_node(node)) {
    if (const size_t placed = packer_.place(set); placed < set.size())
      return {UnremovableReason::kNoPlaceToMovePods, set[placed]};
    for (const PodId id : set) verdict.moves.push_back({id, cluster[id].node_name});
  }
  if (!keep) return verdict;
  what_if.keep();
  for (const RemovalResult::Move& move : verdict.moves) {
    for (const PdbId budget : cluster.budgets_of(*cluster[move.pod].cls)) ++spent_[budget];
  }
  return verdict;
}

std::vector<PodId> RemovalSimulator::pods_without_a_place(NodeId node) {
  const WhatIf what_if(context_.cluster);
  std::vector<PodId> still_unschedulable;
  for (const EquivalentPods& set : remove_node(node)) {
    still_unschedulable.insert(still_unschedulable.end(), set.begin() + static_cast<ptrdiff_t>(packer_.place(set)),
                               set.end());
  }
  return still_unschedulable;
}

std::vector<EquivalentPods> RemovalSimulator::remove_node(NodeId node) {
  constexpr int64_t kStepsPerNode = 200;
  Cluster& cluster = context_.cluster;
  const std::vector<PodId> pods = pods_to_move(cluster, node);
  for (const PodId id : pods) displace(cluster, id);
  // Karpenter could launch such a node again, so for a hard spread its domains outlast it.
  const auto is_spread = [&](PodId id) { return has_hard_spread(cluster[id].spec()); };
  const bool is_karpenters =
      !cluster.all<ProvisioningPolicy>().empty() && cluster[node].meta.labels.has(kKarpenterPoolLabel);
  if (is_karpenters && std::ranges::any_of(pods, is_spread)) add_domain_marker(cluster, cluster[node]);
  cluster.remove(node);
  steps_ += kStepsPerNode;
  return group_equivalent_pods(cluster, pods);
}

}  // namespace stowage::nodepools
