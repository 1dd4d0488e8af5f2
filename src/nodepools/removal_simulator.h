#pragma once

#include "nodepools/drainability.h"
#include "nodepools/packing_simulator.h"

namespace stowage::nodepools {

struct DrainVerdict {
  struct Move {
    PodId pod;
    Symbol to;
  };

  UnremovableReason reason = UnremovableReason::kNone;  // or kBlockedByPod, or kNoPlaceToMovePods
  PodId pod;                                            // the one that blocks, or that has no place
  BlockingPodReason block = BlockingPodReason::kNone;
  std::vector<Move> moves;

  bool can_go() const { return reason == UnremovableReason::kNone; }
};

// Tries drains one after another. Each success stands for as long as the trial lives: the node is out of the cluster,
// its pods are in their new places, and their budgets are spent.
class RemovalSimulator {
 public:
  RemovalSimulator(const ScalingContext& context, std::vector<NodeId> destinations)
      : context_(context), what_if_(context.cluster), packer_(context, std::move(destinations)) {}

  DrainVerdict drain(NodeId node) { return attempt(node, true); }
  // The same answer, but a success does not stand.
  DrainVerdict probe(NodeId node) { return attempt(node, false); }
  // The node's pods that fit nowhere else, whatever the pod rules say. Nothing stands.
  std::vector<PodId> pods_without_a_place(NodeId node);

  // In PackingSimulator's measure.
  int64_t steps() const { return packer_.steps() + steps_; }

 private:
  DrainVerdict attempt(NodeId node, bool keep);
  std::vector<EquivalentPods> take_out(NodeId node);

  const ScalingContext& context_;
  WhatIf what_if_;
  PackingSimulator packer_;
  SpentDisruptions spent_;
  int64_t steps_ = 0;
};

}  // namespace stowage::nodepools
