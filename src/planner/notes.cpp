#include "planner/notes.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/format.h"
#include "controllers/attach_detach.h"
#include "model/well_known.h"
#include "state/cloud_admission.h"

namespace stowage::planner {
namespace {

bool counts_dead_zones(const PodSpec* spec) {
  return std::ranges::any_of(spec->spread, [](const SpreadConstraint& rule) {
    return rule.hard && is_zone_key(rule.topology_key) && !rule.honor_node_taints;
  });
}

template <class Test>
std::string workloads_where(const PodGroups& pod_groups, Test test) {
  std::set<std::string> names;
  for (const PodEquivalenceGroup& group : pod_groups.groups) {
    if (test(group)) names.insert(name_of(group.workload));
  }
  return some_of({names.begin(), names.end()}, kNamesInANote);
}

void note_what_pods_do_not_say(const PodGroups& pod_groups, Diagnostics& diagnostics) {
  const std::string modest = workloads_where(pod_groups, [](const PodEquivalenceGroup& group) {
    return group.requests[kCpuResource] == 0 && group.requests[kMemoryResource] == 0;
  });
  if (!modest.empty()) {
    diagnostics.warn({.message = "the plan buys no CPU or memory for pods that request none: " + modest,
                      .fix = "give them requests"});
  }
  std::set<Symbol> keys;
  for (const PodSpec* spec : pod_groups.specs()) {
    for (const SpreadConstraint& rule : spec->spread) {
      if (rule.hard && !is_zone_key(rule.topology_key) && rule.topology_key != known::kHostname)
        keys.insert(rule.topology_key);
    }
  }
  if (!keys.empty()) {
    diagnostics.warn(
        {.message = fmt::format("the plan spreads over zones and hosts only, so its nodes may all have one "
                                "value of {}",
                                fmt::join(keys, ", ")),
         .fix = "to split the pods, copy the pool for each value, and simulate those"});
  }
  const std::string weighted =
      workloads_where(pod_groups, [](const PodEquivalenceGroup& group) { return group.is_weighted; });
  if (!weighted.empty()) {
    diagnostics.note({.message = "the plan makes no pools for the terms of a ratio or an order: " + weighted});
  }
}

}  // namespace

void note_assumptions(const Demand& demand, int moved_volumes, const PodGroups& pod_groups,
                      const ClusterEnvironment& environment, const Options& options, Diagnostics& diagnostics) {
  note_what_pods_do_not_say(pod_groups, diagnostics);
  std::vector<std::string> later;
  if (const int growing = demand.workload_snapshot.growing_workloads(); growing > 0 && !demand.busiest_at) {
    later.push_back(fmt::format("the further replicas of {}", counted(growing, "autoscaled workload")));
  }
  if (const int idle = demand.workload_snapshot.idle_cron_jobs())
    later.push_back("the runs of " + counted(idle, "CronJob"));
  if (!later.empty()) {
    diagnostics.note({.message = fmt::format("the plan leaves {} to the autoscaler", fmt::join(later, " and ")),
                      .fix = "count them in with --peak"});
  }
  if (moved_volumes > 0) {
    diagnostics.note(
        {.message = fmt::format("no new node could reach {} of the input; the plan takes the data as moved",
                                counted(moved_volumes, "volume"))});
  }
  const bool has_system_pods = std::ranges::any_of(
      pod_groups.groups, [](const PodEquivalenceGroup& group) { return group.workload.first == "kube-system"; });
  if (environment.every_pool.system_requests.empty() && !has_system_pods && environment.own_nodes.empty() &&
      !options.system_requests) {
    diagnostics.note({.message = "the input has no system pods; real nodes carry some, which leaves less room",
                      .fix = "add --system-requests cpu=200m,memory=300Mi, or what yours take"});
  }
  if (options.survive.zone && std::ranges::any_of(pod_groups.specs(), counts_dead_zones)) {
    diagnostics.warn({.message =
                          "a hard zone spread counts a lost zone until its nodes are deleted, and holds back the "
                          "replacement pods for that long",
                      .fix = "set `nodeTaintsPolicy: Honor` in the constraint"});
  }
  if (const std::set<Symbol>& lacking = demand.workload_snapshot.lacking_priority_quota();
      !lacking.empty() && environment.cloud == CloudKind::kGke) {
    diagnostics.warn({.message = fmt::format(
                          "the plan has room for the pods with a system priority in {}, but GKE would refuse them",
                          fmt::join(lacking, ", ")),
                      .fix = std::string(kNoCoveringQuotaFix)});
  }
  if (options.spot && environment.cloud == CloudKind::kAks) {
    diagnostics.note({.message = "AKS taints spot nodes, so only pods that tolerate "
                                 "kubernetes.azure.com/scalesetpriority=spot can use them"});
  }
  if (options.limits.arm64 && environment.cloud == CloudKind::kGke) {
    diagnostics.note(
        {.message = "GKE taints Arm nodes, so only pods that tolerate kubernetes.io/arch=arm64 can use them"});
  }
}

int warn_of_multi_attach(const Cluster& cluster, Diagnostics& diagnostics) {
  std::map<WorkloadName, std::pair<int, std::string>> held_up;  // the pods, and the fix
  cluster.pods().for_each([&](PodId, const Pod& pod) {
    if (std::optional<controllers::MultiAttachError> error = controllers::find_multi_attach_error(cluster, pod)) {
      auto& [pods, fix] = held_up[workload_of(cluster, pod)];
      ++pods;
      fix = std::move(error->fix);
    }
  });
  int total = 0;
  for (const auto& [workload, found] : held_up) {
    total += found.first;
    diagnostics.warn({.object = name_of(workload),
                      .message = fmt::format("{} would get a node and never start, with a Multi-Attach error",
                                             counted(found.first, "pod")),
                      .fix = found.second});
  }
  return total;
}

void warn_of_left_out(const std::vector<LeftOut>& left_out, Diagnostics& diagnostics) {
  for (const LeftOut& out : left_out) {
    diagnostics.warn({.object = name_of(out.workload),
                      .message = fmt::format("the plan leaves out {}: {}", counted(out.pods, "pod"), out.why),
                      .fix = out.fix});
  }
}

}  // namespace stowage::planner
