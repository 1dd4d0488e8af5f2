#pragma once

#include <algorithm>

#include "scheduler/framework/filter_plugin.h"

namespace stowage::scheduler {

// NodeAffinity's PreFilterResult: when a DaemonSet pins the pod, or each of its terms names nodes, all other nodes are
// rejected before any filter runs.
class PreFilterNodeNames {
 public:
  static constexpr Plugin kPlugin = Plugin::kNodeAffinity;
  explicit PreFilterNodeNames(const PreFilterInput& input);

  bool is_active() const { return names_.has_value(); }
  std::string_view prefilter_status() const { return names_ && names_->empty() ? "pod affinity terms conflict" : ""; }
  auto cache_key() const { return std::tuple(is_active(), names_.value_or(std::vector<Symbol>{})); }
  FilterStatus filter(const Node& node) const {
    return reject_if(std::ranges::find(*names_, node.meta.name) == names_->end(), FilterStatus::kNotInPreFilterNodes);
  }

 private:
  std::optional<std::vector<Symbol>> names_;
};

// The NodeAffinity plugin: the nodeSelector, the required node affinity, and the affinity that a profile adds.
class NodeAffinityFilter {
 public:
  static constexpr Plugin kPlugin = Plugin::kNodeAffinity;
  explicit NodeAffinityFilter(const PreFilterInput& input)
      : added_(input.profile.added_affinity), spec_(input.pod.spec()) {}

  bool is_active() const { return added_.required || !spec_.node_selector.empty() || spec_.node_affinity.required; }
  auto cache_key() const { return std::tuple(spec_.node_selector, spec_.node_affinity); }
  FilterStatus filter(const Node& node) const;

 private:
  const NodeAffinity& added_;
  const PodSpec& spec_;
};

bool prefers_nodes(const SchedulerProfile& profile, const PodSpec& pod);
// NodeAffinity's raw score: the weights of the preferred terms that match.
int64_t node_preference(const SchedulerProfile& profile, const PodSpec& pod, const Node& node);

}  // namespace stowage::scheduler
