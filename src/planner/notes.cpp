#include "planner/notes.h"

#include <algorithm>
#include <set>

#include "base/format.h"
#include "model/well_known.h"
#include "planner/hardware.h"
#include "printers/text.h"

namespace stowage::planner {
namespace {

constexpr size_t kNamesInANote = 5;

bool counts_dead_zones(const PodSpec* spec) {
  return std::ranges::any_of(spec->spread, [](const SpreadConstraint& rule) {
    return rule.hard && is_zone_key(rule.topology_key) && !rule.honor_node_taints;
  });
}

template <class Test>
std::string families_where(const PodGroups& pod_groups, Test test) {
  std::set<std::string> names;
  for (const PodEquivalenceGroup& kind : pod_groups.kinds) {
    if (test(kind)) names.insert(name_of(kind.workload));
  }
  return printers::some_of({names.begin(), names.end()}, kNamesInANote);
}

void note_what_pods_do_not_say(const PodGroups& pod_groups, Diagnostics& diagnostics) {
  const std::string modest = families_where(pod_groups, [](const PodEquivalenceGroup& kind) {
    return kind.requests[kCpuResource] == 0 && kind.requests[kMemoryResource] == 0;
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
      families_where(pod_groups, [](const PodEquivalenceGroup& kind) { return kind.is_weighted; });
  if (!weighted.empty()) {
    diagnostics.note({.message = "the plan makes no pools for the terms of a ratio or an order: " + weighted});
  }
}

}  // namespace

std::string name_of(const WorkloadName& workload) { return fmt::format("{}/{}", workload.first, workload.second); }

void note_assumptions(const Demand& demand, int moved_volumes, const PodGroups& pod_groups,
                      const ClusterEnvironment& environment, const Options& options, Diagnostics& diagnostics) {
  note_what_pods_do_not_say(pod_groups, diagnostics);
  std::vector<std::string> later;
  if (const int growing = demand.workload_snapshot.growing_workloads(); growing > 0 && !demand.busiest_at) {
    later.push_back(fmt::format("the further replicas of {}", counted(growing, "HPA")));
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
      pod_groups.kinds, [](const PodEquivalenceGroup& kind) { return kind.workload.first == "kube-system"; });
  if (environment.every_pool.system_requests.empty() && !has_system_pods && environment.own_marks.empty() &&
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
  if (options.limits.arm64 && environment.cloud == CloudKind::kGke) {
    diagnostics.note(
        {.message = "GKE taints Arm nodes, so only pods that tolerate kubernetes.io/arch=arm64 can use them"});
  }
}

void warn_of_left_out(const std::vector<LeftOut>& left_out, Diagnostics& diagnostics) {
  for (const LeftOut& out : left_out) {
    diagnostics.warn({.object = name_of(out.workload),
                      .message = fmt::format("the plan leaves out {}: {}", counted(out.pods, "pod"), out.why),
                      .fix = out.fix});
  }
}

void note_replaced_pools(const Plan& plan, Diagnostics& diagnostics) {
  if (plan.replaced_pools.empty()) return;
  diagnostics.note(
      {.message = "these pools replace the input's own: " + printers::some_of(plan.replaced_pools, kNamesInANote),
       .fix = "leave those out when you simulate the plan"});
}

void note_results(const Plan& plan, const Options& options, Diagnostics& diagnostics) {
  for (const PlannedPool& planned : plan.pools) {
    const PoolSpec& spec = planned.pool.spec;
    if (!std::ranges::all_of(spec.labels, [](const Label& label) { return describes_ec2_machine(label.key); })) {
      diagnostics.note(
          {.message = fmt::format("pool {} gets {} because pods select it; if that stands for hardware, the "
                                  "plan neither chooses nor prices it",
                                  planned.pool.meta.name, spec.labels.str())});
    }
    if (!options.prices.empty() && !spec.price_per_hour) {
      diagnostics.note({.message = fmt::format("your prices lack {}{}, so it is at its list price", spec.machine_type,
                                               spec.spot ? " as spot" : ""),
                        .fix = "add it, or limit the machines with --families"});
    }
  }
  if (const SeedSensitivity& runs = plan.seed_sensitivity; runs.failing > 0) {
    diagnostics.warn({.message = fmt::format("the plan is tight: with {} of {} other seeds, a pod stays Pending",
                                             runs.failing, runs.seeds),
                      .fix = "add a node to the pool of the largest pods, or take a runner-up that holds with them"});
  }
  if (plan.stranded.empty()) return;
  std::vector<std::string> names;
  for (const auto& [workload, pods] : plan.stranded) names.push_back(fmt::format("{} ({})", name_of(workload), pods));
  diagnostics.warn(
      {.message = "no spare room helps these pods after such a loss, since their volumes or rules tie them "
                  "to what is lost: " +
                  printers::some_of(names, kNamesInANote)});
}

}  // namespace stowage::planner
