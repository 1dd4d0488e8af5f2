#pragma once

#include "nodepools/node_autoscaler.h"
#include "nodepools/node_template.h"

namespace stowage::clusterautoscaler {

// Whether --balance-similar-node-groups treats the groups of these two nodes as one.
bool are_similar(const nodepools::NodeTemplate& a, const nodepools::NodeTemplate& b,
                 const nodepools::AutoscalerOptions& options);

// Hands nodes one by one to the smallest of these groups that has headroom. A tie goes to the first.
std::vector<nodepools::ScaleUpInfo> share_out(const nodepools::ClusterStateRegistry& groups,
                                              std::span<const nodepools::NodeGroupState* const> among, int nodes);

}  // namespace stowage::clusterautoscaler
