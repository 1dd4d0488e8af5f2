#pragma once

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include "model/node.h"
#include "model/pod.h"
#include "model/scheduler_profile.h"
#include "scheduler/filter_status.h"

namespace stowage::scheduler {

// The nodeSelector, node affinity, a DaemonSet's pin, and the affinity that a profile adds.
class NodeAffinityRule {
 public:
  NodeAffinityRule(const SchedulerProfile& profile, const Pod& pod);

  // Set when every term names its nodes; only those are then looked at.
  const std::optional<std::vector<Symbol>>& named_nodes() const { return named_; }
  bool allows_name(Symbol name) const {
    return !named_ || std::find(named_->begin(), named_->end(), name) != named_->end();
  }
  std::string_view refusal() const { return named_ && named_->empty() ? "pod affinity terms conflict" : ""; }

  FilterStatus check(const Node& node) const;

 private:
  const NodeAffinity& added_;
  const PodSpec& spec_;
  std::optional<std::vector<Symbol>> named_;
};

bool prefers_nodes(const SchedulerProfile& profile, const PodSpec& pod);
// NodeAffinity's raw score: the weights of the preferred terms that match.
int64_t node_preference(const SchedulerProfile& profile, const PodSpec& pod, const Node& node);

}  // namespace stowage::scheduler
