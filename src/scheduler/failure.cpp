#include "scheduler/failure.h"

#include "base/format.h"
#include "scheduler/reason_tally.h"

namespace stowage {

Failure diagnose(Judge& judge, const SchedulerProfile& profile, uint64_t seed) {
  const Cluster& cluster = judge.cluster();
  const size_t all_nodes = cluster.nodes().size();
  if (all_nodes == 0) return {.message = "no nodes available to schedule pods"};
  if (const std::string& refusal = judge.filters().refusal(); !refusal.empty()) {
    // The odd ending is kube-scheduler 1.34's: a later plugin looks for state that the refusal kept it from writing.
    return {.message = fmt::format("0/{} nodes are available: {}. not found", all_nodes, refusal)};
  }

  Failure failure;
  ReasonTally reasons;
  std::vector<NodeId> promising;
  const auto look_at = [&](NodeId node) {
    const Rejection why = judge.check(node);
    reasons.add(judge, node, cluster.load(node), why);
    if (preemption_may_help(why)) promising.push_back(node);
    if (why == Rejection::kPodAffinity) failure.may_fit_when_pods_leave = true;
    if (why == Rejection::kPodAffinity || why == Rejection::kSpreadSkew) failure.may_fit_when_pods_come = true;
  };
  if (const NodeId pinned = cluster.find_node(judge.pod().pinned_node)) {
    look_at(pinned);
    reasons.add(message_of(Rejection::kNotNamed), static_cast<int>(all_nodes) - 1);
  } else {
    cluster.nodes().for_each([&](NodeId node, const Node&) { look_at(node); });
  }
  if (!promising.empty()) failure.may_fit_when_pods_leave = true;

  failure.message = reasons.sentence(all_nodes);
  if (profile.runs(Plugin::kDefaultPreemption)) failure.preemption = plan_preemption(judge, profile, promising, seed);
  if (!failure.preemption.why_not.empty()) failure.message += " preemption: " + failure.preemption.why_not;
  return failure;
}

}  // namespace stowage
