#include "scheduler/fit_error.h"

#include "base/format.h"
#include "model/version_changes.h"

namespace stowage::scheduler {
namespace {

FitError with_preemption(std::string message, const BitSet& resolvable_nodes, const SchedulerProfile& profile,
                         PreemptionDryRun& dry_run) {
  FitError failure{.message = std::move(message)};
  if (profile.runs(Plugin::kDefaultPreemption)) failure.preemption = dry_run.plan(profile, resolvable_nodes);
  if (!failure.preemption.why_not.empty()) failure.message += " preemption: " + failure.preemption.why_not;
  return failure;
}

}  // namespace

FitError diagnose(FilterWithNominatedPods& filters, const SchedulerProfile& profile, uint64_t seed) {
  const Cluster& cluster = filters.cluster();
  const size_t all_nodes = cluster.nodes().size();
  if (all_nodes == 0) return {.message = "no nodes available to schedule pods"};
  PreemptionDryRun dry_run(filters, seed);
  if (const std::string& prefilter_status = filters.plugins().prefilter_status(); !prefilter_status.empty()) {
    if (filters.plugins().has_failed()) return {.message = prefilter_status};
    std::string message = fmt::format("0/{} nodes are available: {}.", all_nodes, prefilter_status);
    // The odd ending is kube-scheduler's: DynamicResources looks for state that it never got to write.
    if (cluster.kubernetes_version().has(changes::kDynamicResourceAllocation) &&
        prefilter_status != filters.plugins().get<DynamicResources>().prefilter_status())
      return {.message = message + " not found"};
    return with_preemption(std::move(message), {}, profile, dry_run);
  }

  ReasonCounts reasons;
  BitSet resolvable_nodes;
  const auto look_at = [&](NodeId node) {
    const FilterStatus why = filters.check(node);
    reasons.add(filters, node, cluster.node_info(node), why);
    if (preemption_may_help(why, cluster.kubernetes_version())) resolvable_nodes.insert(node.index);
  };
  if (const NodeId pinned = cluster.find_node(filters.pod().pinned_node)) {
    look_at(pinned);
    reasons.add(FilterStatus::kNotInPreFilterNodes, static_cast<int>(all_nodes) - 1);
  } else {
    cluster.nodes().for_each([&](NodeId node, const Node&) { look_at(node); });
  }
  return fit_error(reasons, resolvable_nodes, profile, dry_run);
}

FitError fit_error(const ReasonCounts& reasons, const BitSet& resolvable_nodes, const SchedulerProfile& profile,
                   PreemptionDryRun& dry_run) {
  return with_preemption(reasons.message(dry_run.cluster()), resolvable_nodes, profile, dry_run);
}

}  // namespace stowage::scheduler
