#include "sim/final_warnings.h"

#include <map>
#include <set>

#include "base/format.h"
#include "controllers/jobs.h"
#include "explain/explain_weights.h"
#include "explain/unremovable_causes.h"
#include "model/resource_arg.h"
#include "sim/lookup.h"

namespace stowage::sim {
namespace {

constexpr int kMaxClosingNotesOfAKind = 5;

void warn_of_failed_jobs(Simulation& simulation, Diagnostics& diagnostics) {
  simulation.cluster().all<Workload>().for_each([&](WorkloadId, const Workload& job) {
    const WorkloadCondition* ending = job.kind == WorkloadKind::kJob ? controllers::job_ending(job) : nullptr;
    if (ending == nullptr || ending->type != "Failed" || ending->changed <= simulation.start() ||
        ending->changed == kNever)
      return;
    if (diagnostics.count_mention("failed Job") > kMaxClosingNotesOfAKind) return;
    diagnostics.warn(
        {.object = "Job " + job.meta.key(),
         .message = fmt::format("it failed after {} ({}): {}", format_duration(ending->changed - simulation.start()),
                                ending->reason, ending->message)});
  });
}

void warn_of_slow_pools(Simulation& simulation, Diagnostics& diagnostics) {
  const Duration patience = simulation.autoscaler_options().max_node_provision_time;
  nodepools::ClusterStateRegistry& groups = simulation.node_groups();
  groups.refresh();
  for (const nodepools::NodeGroupState& state : groups.all()) {
    const NodePool& pool = groups.pool(state);
    if (state.last_failure == kInfinitePast || pool.spec.provision_time <= patience) continue;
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
    if (diagnostics.count_mention("failed drain") > kMaxClosingNotesOfAKind) return;
    diagnostics.warn({.object = "Node " + node, .message = "the autoscaler " + event->message});
  }
}

void warn_of_overlapping_budgets(const Cluster& cluster, Diagnostics& diagnostics) {
  if (cluster.all<PodDisruptionBudget>().size() < 2) return;
  std::set<std::string> told;
  cluster.pods().for_each([&](PodId, const Pod& pod) {
    if (belongs_to_node(cluster, pod)) return;
    const std::string detail = explain::several_budgets_detail(cluster, pod);
    if (detail.empty() || !told.insert(explain::workload_label(cluster, pod)).second) return;
    if (diagnostics.count_mention("overlapping budgets") > kMaxClosingNotesOfAKind) return;
    diagnostics.warn({.object = explain::workload_label(cluster, pod),
                      .message = "no node with such a pod can be drained, since it " + detail,
                      .fix = "let only one of them select the pod"});
  });
}

void note_stuck_weights(Simulation& simulation, Diagnostics& diagnostics) {
  Cluster& cluster = simulation.cluster();
  if (!cluster.pod_index().has_weights()) return;
  const nodepools::ScalingContext context{cluster, simulation.input().profiles, simulation.autoscaler_options()};
  std::set<weights::WeightedPodSet::Key> seen;
  for (const PodId id : cluster.pods().ids()) {
    const Pod& pod = cluster[id];
    if (!pod.is_weighted() || !pod.is_active() ||
        !seen.insert(weights::WeightedPodSet::key_of(pod.owner, *pod.cls)).second)
      continue;
    const std::string obstacle =
        explain::lasting_obstacle(context, simulation.node_groups(), weights::WeightedPodSet(pod.owner, *pod.cls));
    if (obstacle.empty()) continue;
    if (diagnostics.count_mention("stuck weights") > kMaxClosingNotesOfAKind) return;
    const ObjectRef about = weights::ref_to_pod_set(cluster, pod);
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

}  // namespace stowage::sim
