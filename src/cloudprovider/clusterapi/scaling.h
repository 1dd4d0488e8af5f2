#pragma once

#include <variant>

#include "cloudprovider/clusterapi/objects.h"

namespace stowage::cloudprovider::clusterapi {

// Which machine a MachineSet deletes is its own choice, and these annotations are the only say in it.
struct MarkChange {
  std::string machine;
  std::string version;  // that it must still have
  bool is_marked = false;

  friend bool operator==(const MarkChange&, const MarkChange&) = default;
};

struct ScaleDownHold {
  ActionResult outcome;  // kConflict for one that passes by itself
  std::string reason;
};

// What would stop `plan_marks` from deleting a node, for a look before the node is drained. Cluster Autoscaler's
// ScaleDownNodeUpgradeProcessor has the rule for rollouts.
std::optional<ScaleDownBlock> scale_down_block(std::span<const Machine> machines, int replicas);

// The marks to change, in order, so that lowering the replicas by the step deletes no machine but the step's.
std::variant<std::vector<MarkChange>, ScaleDownHold> plan_marks(std::span<const Machine> machines, int replicas,
                                                                const CloudStep& step);

}  // namespace stowage::cloudprovider::clusterapi
