#pragma once

#include "scheduler/framework/filter_plugin.h"

namespace stowage::scheduler {

// Keeps a pod with a ratio or an order to the nodes of its NodeRestriction. No profile can disable it.
class WeightsRestriction {
 public:
  static constexpr std::optional<Plugin> kPlugin{};
  explicit WeightsRestriction(const PreFilterInput& input) : restriction_(input.pod.restriction) {}

  bool is_active() const { return restriction_ != nullptr; }
  auto cache_key() const { return std::tuple(restriction_); }
  FilterStatus filter(const Node& node) const {
    return reject_if(!restriction_->admits(node), FilterStatus::kWrongWeightTerm);
  }

 private:
  const NodeRestriction* restriction_;
};

}  // namespace stowage::scheduler
