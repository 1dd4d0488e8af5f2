#pragma once

#include "model/well_known.h"
#include "scheduler/framework/filter_plugin.h"

namespace stowage::scheduler {

// Rejects a cordoned node, unless the pod tolerates the cordon's taint.
class NodeUnschedulable {
 public:
  static constexpr Plugin kPlugin = Plugin::kNodeUnschedulable;
  explicit NodeUnschedulable(const PreFilterInput& input) : spec_(input.pod.spec()) {}

  bool is_active() const { return true; }
  auto cache_key() const { return std::tuple(tolerates_cordon()); }
  FilterStatus filter(const Node& node) const {
    return reject_if(node.unschedulable && !tolerates_cordon(), FilterStatus::kUnschedulable);
  }

 private:
  bool tolerates_cordon() const { return tolerated({.key = known::kTaintUnschedulable}, spec_.tolerations); }

  const PodSpec& spec_;
};

}  // namespace stowage::scheduler
