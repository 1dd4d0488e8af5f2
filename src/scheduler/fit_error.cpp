#include "scheduler/fit_error.h"

#include "base/format.h"
#include "scheduler/reason_counts.h"

namespace stowage::scheduler {

FitError diagnose(FilterWithNominatedPods& judge, const SchedulerProfile& profile, uint64_t seed) {
  const Cluster& cluster = judge.cluster();
  const size_t all_nodes = cluster.nodes().size();
  if (all_nodes == 0) return {.message = "no nodes available to schedule pods"};
  if (const std::string& refusal = judge.filters().refusal(); !refusal.empty()) {
    // The odd ending is kube-scheduler 1.34's: a later plugin looks for state that the refusal kept it from writing.
    return {.message = fmt::format("0/{} nodes are available: {}. not found", all_nodes, refusal)};
  }

  FitError failure;
  ReasonCounts reasons;
  std::vector<NodeId> promising;
  const auto look_at = [&](NodeId node) {
    const FilterStatus why = judge.check(node);
    reasons.add(judge, node, cluster.node_info(node), why);
    if (preemption_may_help(why)) promising.push_back(node);
    if (why == FilterStatus::kPodAffinity) failure.may_fit_when_pods_leave = true;
    if (why == FilterStatus::kPodAffinity || why == FilterStatus::kSpreadSkew) failure.may_fit_when_pods_come = true;
  };
  if (const NodeId pinned = cluster.find_node(judge.pod().pinned_node)) {
    look_at(pinned);
    reasons.add(message_of(FilterStatus::kNotInPreFilterNodes), static_cast<int>(all_nodes) - 1);
  } else {
    cluster.nodes().for_each([&](NodeId node, const Node&) { look_at(node); });
  }
  if (!promising.empty()) failure.may_fit_when_pods_leave = true;

  failure.message = reasons.sentence(all_nodes);
  if (profile.runs(Plugin::kDefaultPreemption)) failure.preemption = plan_preemption(judge, profile, promising, seed);
  if (!failure.preemption.why_not.empty()) failure.message += " preemption: " + failure.preemption.why_not;
  return failure;
}

}  // namespace stowage::scheduler
