#include "nodepools/removal_simulator.h"

#include "base/checkpoint.h"
#include "state/prefetch.h"

namespace stowage::nodepools {

RemovalResult RemovalSimulator::attempt(NodeId node, bool keep) {
  checkpoint();
  Cluster& cluster = context_.cluster;
  prefetch_pods(cluster, cluster.node_info(node).pods);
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
  for (const RemovalResult::Move& move : verdict.moves) spend_budgets(move.pod);
  return verdict;
}

void RemovalSimulator::assume_drained(NodeId node) {
  packer_.close(node);
  prefetch_pods(context_.cluster, context_.cluster.node_info(node).pods);
  for (const PodId pod : pods_to_move(context_.cluster, node)) spend_budgets(pod);
}

void RemovalSimulator::spend_budgets(PodId pod) {
  for (const PdbId budget : context_.cluster.budgets_of(*context_.cluster[pod].cls)) ++spent_[budget];
}

std::vector<PodId> RemovalSimulator::pods_without_a_place(NodeId node) {
  const WhatIf what_if(context_.cluster);
  prefetch_pods(context_.cluster, context_.cluster.node_info(node).pods);
  std::vector<PodId> still_unschedulable;
  for (const EquivalentPods& set : remove_node(node)) {
    still_unschedulable.insert(still_unschedulable.end(), set.begin() + static_cast<ptrdiff_t>(packer_.place(set)),
                               set.end());
  }
  return still_unschedulable;
}

std::vector<EquivalentPods> RemovalSimulator::remove_node(NodeId node) {
  constexpr int64_t kStepsPerNode = 200;
  constexpr int64_t kStepsPerPodLeft = 20;
  Cluster& cluster = context_.cluster;
  const std::vector<PodId> pods = pods_to_move(cluster, node);
  prefetch_constraints(cluster, pods);
  for (const PodId id : pods) displace(cluster, id);
  steps_ += kStepsPerNode + kStepsPerPodLeft * std::ssize(cluster.node_info(node).pods);
  cluster.remove(node);
  return group_equivalent_pods(cluster, pods);
}

}  // namespace stowage::nodepools
