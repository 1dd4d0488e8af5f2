#pragma once

#include "autoscaler/first_fit.h"
#include "autoscaler/node_template.h"

namespace stowage {

struct Estimate {
  int nodes = 0;
  std::vector<PodId> pods;  // those that the nodes take
};

// How many nodes like `shape`, up to `most_nodes`, these pods fill. The cluster is left as it was.
Estimate estimate_nodes(const ScalingContext& context, const NodeTemplate& shape, std::vector<const AlikePods*> sets,
                        int most_nodes);

}  // namespace stowage
