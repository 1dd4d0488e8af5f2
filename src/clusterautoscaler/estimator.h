#pragma once

#include "nodepools/node_template.h"
#include "nodepools/packing_simulator.h"

namespace stowage::clusterautoscaler {

struct Estimate {
  int nodes = 0;
  std::vector<PodId> pods;  // those that the nodes take
};

// How many nodes like `shape`, up to `most_nodes`, these pods fill. The cluster is left as it was.
Estimate estimate_nodes(const nodepools::ScalingContext& context, const nodepools::NodeTemplate& shape,
                        std::vector<const nodepools::EquivalentPods*> sets, int most_nodes);

}  // namespace stowage::clusterautoscaler
