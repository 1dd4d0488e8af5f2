#pragma once

#include "nodepools/node_template.h"
#include "nodepools/packing_simulator.h"

namespace stowage::clusterautoscaler {

struct Estimate {
  int nodes = 0;
  std::vector<PodId> pods;  // those that the nodes take
};

// Counts the new nodes, up to `most_nodes`, that the pods fill, as BinpackingNodeEstimator does. It changes nothing.
Estimate estimate_nodes(const nodepools::ScalingContext& context, const nodepools::NodeTemplate& node_template,
                        std::vector<const nodepools::EquivalentPods*> sets, int most_nodes);

}  // namespace stowage::clusterautoscaler
