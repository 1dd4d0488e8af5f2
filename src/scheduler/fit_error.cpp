#include "scheduler/fit_error.h"

#include "base/format.h"

namespace stowage::scheduler {

FitError diagnose(FilterWithNominatedPods& filters, const SchedulerProfile& profile, uint64_t seed) {
  const Cluster& cluster = filters.cluster();
  const size_t all_nodes = cluster.nodes().size();
  if (all_nodes == 0) return {.message = "no nodes available to schedule pods"};
  if (const std::string& prefilter_status = filters.plugins().prefilter_status(); !prefilter_status.empty()) {
    // The odd ending is kube-scheduler 1.34's: a later plugin looks for state that it never got to write.
    return {.message = fmt::format("0/{} nodes are available: {}. not found", all_nodes, prefilter_status)};
  }

  FitError failure;
  ReasonCounts reasons;
  std::vector<NodeId> resolvable_nodes;
  const auto look_at = [&](NodeId node) {
    const FilterStatus why = filters.check(node);
    reasons.add(filters, node, cluster.node_info(node), why);
    if (preemption_may_help(why)) resolvable_nodes.push_back(node);
    if (why == FilterStatus::kPodAffinity) failure.may_fit_when_pods_leave = true;
    if (why == FilterStatus::kPodAffinity || why == FilterStatus::kSpreadSkew) failure.may_fit_when_pods_come = true;
  };
  if (const NodeId pinned = cluster.find_node(filters.pod().pinned_node)) {
    look_at(pinned);
    reasons.add(message_of(FilterStatus::kNotInPreFilterNodes), static_cast<int>(all_nodes) - 1);
  } else {
    cluster.nodes().for_each([&](NodeId node, const Node&) { look_at(node); });
  }
  if (!resolvable_nodes.empty()) failure.may_fit_when_pods_leave = true;

  failure.message = reasons.message(all_nodes);
  if (profile.runs(Plugin::kDefaultPreemption))
    failure.preemption = plan_preemption(filters, profile, resolvable_nodes, seed);
  if (!failure.preemption.why_not.empty()) failure.message += " preemption: " + failure.preemption.why_not;
  return failure;
}

}  // namespace stowage::scheduler
