#include "sim/closing_notes.h"

#include <map>
#include <set>

#include "autoscaler/node_obstacles.h"
#include "autoscaler/weights/explain_weights.h"
#include "base/format.h"
#include "model/target.h"
#include "sim/lookup.h"
#include "workloads/jobs.h"

namespace stowage {
namespace {

constexpr int kMostClosingNotesOfAKind = 5;

void warn_of_failed_jobs(Simulation& simulation, Diagnostics& diagnostics) {
  simulation.cluster().all<Workload>().for_each([&](WorkloadId, const Workload& job) {
    const WorkloadCondition* ending = job.kind == WorkloadKind::kJob ? workloads::job_ending(job) : nullptr;
    if (ending == nullptr || ending->type != "Failed" || ending->changed <= simulation.start() ||
        ending->changed == kNever)
      return;
    if (diagnostics.count_mention("failed Job") > kMostClosingNotesOfAKind) return;
    diagnostics.warn(
        {.object = "Job " + job.meta.key(),
         .message = fmt::format("it failed after {} ({}): {}", format_duration(ending->changed - simulation.start()),
                                ending->reason, ending->message)});
  });
}

void warn_of_slow_pools(Simulation& simulation, Diagnostics& diagnostics) {
  const Duration patience = simulation.autoscaler_options().max_node_provision_time;
  NodeGroups& groups = simulation.node_groups();
  groups.refresh();
  for (const GroupState& state : groups.all()) {
    const NodePool& pool = groups.pool(state);
    if (state.last_failure == kLongAgo || pool.spec.provision_time <= patience) continue;
    diagnostics.warn({.object = "NodePool " + pool.meta.name.str(),
                      .field = "spec.provisionTime",
                      .message = fmt::format("its nodes take {}, so the autoscaler gives each request up after {} "
                                             "(ScaleUpTimedOut) and backs off",
                                             format_duration(pool.spec.provision_time), format_duration(patience)),
                      .fix = "raise --max-node-provision-time"});
  }
}

// The timeline shows that such a removal began, and nothing of its end.
void warn_of_failed_drains(Simulation& simulation, Diagnostics& diagnostics) {
  std::map<std::string, const Event*> last_failures;
  for (const Event& event : simulation.cluster().events().all()) {
    if (event.reason == "ScaleDownFailed" && event.about.kind == "Node" && event.last > simulation.start())
      last_failures[event.about.name] = &event;
  }
  for (const auto& [node, event] : last_failures) {
    if (diagnostics.count_mention("failed drain") > kMostClosingNotesOfAKind) return;
    diagnostics.warn({.object = "Node " + node, .message = "the autoscaler " + event->message});
  }
}

void warn_of_overlapping_budgets(const Cluster& cluster, Diagnostics& diagnostics) {
  if (cluster.all<DisruptionBudget>().size() < 2) return;
  std::set<std::string> told;
  cluster.pods().for_each([&](PodId, const Pod& pod) {
    if (belongs_to_node(cluster, pod)) return;
    const std::string detail = several_budgets_detail(cluster, pod);
    if (detail.empty() || !told.insert(workload_label(cluster, pod)).second) return;
    if (diagnostics.count_mention("overlapping budgets") > kMostClosingNotesOfAKind) return;
    diagnostics.warn({.object = workload_label(cluster, pod),
                      .message = "no node with such a pod can be drained, since it " + detail,
                      .fix = "let only one of them select the pod"});
  });
}

void note_stuck_weights(Simulation& simulation, Diagnostics& diagnostics) {
  Cluster& cluster = simulation.cluster();
  if (!cluster.pod_index().has_weights()) return;
  const ScalingContext context{cluster, simulation.world().profiles, simulation.autoscaler_options()};
  std::set<Family::Key> seen;
  for (const PodId id : cluster.pods().ids()) {
    const Pod& pod = cluster[id];
    if (!pod.is_weighted() || !pod.is_active() || !seen.insert(Family::key_of(pod.owner, *pod.cls)).second) continue;
    const std::string obstacle = lasting_obstacle(context, simulation.node_groups(), Family(pod.owner, *pod.cls));
    if (obstacle.empty()) continue;
    if (diagnostics.count_mention("stuck weights") > kMostClosingNotesOfAKind) return;
    const ObjectRef about = ref_to_family(cluster, pod);
    diagnostics.note(
        {.object = fmt::format("{} {}/{}", about.kind, about.ns, about.name),
         .message = fmt::format("its {} does not hold at the end: {}", name_of(pod.cls->weights->mode), obstacle),
         .fix = fmt::format("`stowage explain {}/{}` with --for shows each term", typed_kind(about.kind.view()),
                            about.name)});
  }
}

}  // namespace

void note_what_went_wrong(Simulation& simulation, Diagnostics& diagnostics) {
  warn_of_failed_jobs(simulation, diagnostics);
  warn_of_slow_pools(simulation, diagnostics);
  warn_of_failed_drains(simulation, diagnostics);
  warn_of_overlapping_budgets(simulation.cluster(), diagnostics);
  note_stuck_weights(simulation, diagnostics);
}

}  // namespace stowage
