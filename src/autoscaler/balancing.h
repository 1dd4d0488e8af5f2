#pragma once

#include "autoscaler/node_groups.h"
#include "autoscaler/node_template.h"

namespace stowage {

// Whether --balance-similar-node-groups treats the groups of these two nodes as one.
bool are_similar(const NodeTemplate& a, const NodeTemplate& b, const AutoscalerOptions& options);

struct Growth {
  const GroupState* group = nullptr;
  int nodes = 0;
};

// Hands nodes one by one to the smallest of these groups that has headroom. A tie goes to the first.
std::vector<Growth> share_out(const NodeGroups& groups, std::span<const GroupState* const> among, int nodes);

}  // namespace stowage
