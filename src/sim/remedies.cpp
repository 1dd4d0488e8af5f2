#include "sim/remedies.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/format.h"
#include "base/strings.h"
#include "controllers/deployment_sets.h"
#include "controllers/disruption_controller.h"
#include "controllers/dry_run.h"
#include "controllers/pod_deletion.h"
#include "controllers/workload_context.h"
#include "model/resource_arg.h"
#include "nodepools/node_group_builder.h"
#include "nodepools/node_template.h"
#include "scheduler/filter_plugins.h"
#include "state/prefetch.h"

namespace stowage::sim {
namespace {

// Puts a waiting pod, ready, on the first node but `avoided` that it fits.
bool start_on_some_node(Cluster& cluster, const SchedulerProfiles& profiles, PodId id, NodeId avoided = {}) {
  const scheduler::FilterPlugins filters(cluster, profiles.of(cluster[id].spec().scheduler_name), cluster[id]);
  const std::vector<NodeId> nodes = cluster.nodes().ids();
  const auto node = std::ranges::find_if(nodes, [&](NodeId one) {
    prefetch_nodes_after(cluster, one);
    return one != avoided && filters.fits(one);
  });
  if (node == nodes.end()) return false;
  cluster.place(id, *node);
  cluster.update(id, [&](Pod& pod) {
    pod.phase = PodPhase::kRunning;
    pod.ready_since = cluster.now();
  });
  return true;
}

void add_node_like(Cluster& cluster, NodeId node) {
  const NodeGroup group{.template_node = nodepools::without_particulars(cluster[node]),
                        .static_pods = nodepools::static_pods_of(cluster, {}, node)};
  nodepools::NodeTemplate(cluster, group).add_to(cluster);
}

// Plays the rest of a rollout, in which an old pod goes only when a new one finds no room. Returns the most replicas
// that are then unavailable at once, or nothing if the new pods do not fit even without the old.
std::optional<int> unavailable_in_rollout(Cluster& cluster, const SchedulerProfiles& profiles, PodId stuck,
                                          const std::vector<PodId>& old_pods, int replicas) {
  const WhatIf what_if(cluster);
  const Pod model = cluster[stuck];
  const auto is_running = [&](PodId id) { return cluster[id].is_active() && cluster[id].has_node(); };
  auto started = std::ranges::count_if(cluster.pods_of(model.owner), is_running);
  auto available = started + std::ranges::count_if(old_pods, [&](PodId id) { return cluster[id].is_ready(); });
  int64_t unavailable = 0;
  for (auto next_old = old_pods.begin(); started < replicas; ++started, ++available) {
    const PodId pod =
        cluster.add({.name = fmt::format("{}:{}", model.name, started), .cls = model.cls, .owner = model.owner});
    while (!start_on_some_node(cluster, profiles, pod)) {
      if (next_old == old_pods.end()) return std::nullopt;
      if (cluster[*next_old].is_ready()) unavailable = std::max<int64_t>(unavailable, replicas - --available);
      cluster.remove(*next_old++);
    }
  }
  return static_cast<int>(unavailable);
}

std::string scale_command(const Cluster& cluster, const Workload& workload) {
  std::string command = fmt::format("kubectl scale {}/{} -n {} --replicas={}", typed_kind(workload.kind_name()),
                                    workload.meta.name, workload.meta.ns, workload.replicas);
  cluster.all<HorizontalPodAutoscaler>().for_each([&](HpaId, const HorizontalPodAutoscaler& hpa) {
    if (hpa.meta.ns == workload.meta.ns && hpa.target.name == workload.meta.name &&
        hpa.target.kind == workload.kind_name())
      command = fmt::format("give HorizontalPodAutoscaler {} minReplicas: {}", hpa.meta.key(), workload.replicas);
  });
  return command;
}

// What else than a looser budget lets the pod be evicted. Empty if nothing does.
std::string drain_remedy(Cluster& cluster, const SchedulerProfiles& profiles, PodId id, PdbId budget) {
  constexpr int kMaxSpareReplicas = 3;
  const WhatIf what_if(cluster);
  const NodeId node = cluster[id].node;
  const WorkloadId top = cluster.top_owner(cluster[id].owner);
  if (!top || !controllers::has_replicas(cluster[top].kind) || !controllers::is_managed(cluster[top])) return {};
  bool needs_node = false;
  const auto start = [&](PodId pod) {
    if (start_on_some_node(cluster, profiles, pod, node)) return true;
    if (std::exchange(needs_node, true)) return false;
    add_node_like(cluster, node);
    return start_on_some_node(cluster, profiles, pod, node);
  };
  const auto allows = [&] { return controllers::budget_status(cluster, cluster[budget]).disruptions_allowed > 0; };
  const std::string outcome =
      fmt::format("then PodDisruptionBudget {} allows a disruption", cluster[budget].meta.key());

  for (const PodId pod : controllers::copy_pods_of(cluster, cluster[id].owner)) {
    if (!allows() && cluster[pod].awaits_node() && !start(pod)) return {};
  }
  if (allows()) return needs_node ? "or add a node like this one, for its Pending replicas; " + outcome : "";
  for (int spare = 1; spare <= kMaxSpareReplicas; ++spare) {
    controllers::NextPod next = controllers::next_pod_of(cluster, top);
    if (!next.pod || !next.refusal.empty() || cluster.find<Pod>(next.pod->ns(), next.pod->name)) return {};
    for (const WorkloadId owner : std::set{top, next.pod->owner})
      controllers::set_replicas(cluster, owner, cluster[owner].replicas + 1);
    if (!start(cluster.add(std::move(*next.pod)))) return {};
    if (!allows()) continue;
    return fmt::format("or run {}{}: {}; {}", counted(spare, "spare replica"),
                       needs_node ? ", with a new node like this one" : "", scale_command(cluster, cluster[top]),
                       outcome);
  }
  return {};
}

}  // namespace

void add_rollout_remedies(Cluster& cluster, const SchedulerProfiles& profiles, PodId pod,
                          const std::optional<explain::ScaleUpAnswer>& autoscaler, std::vector<std::string>& fixes) {
  if (autoscaler &&
      (autoscaler->awaits_upcoming_node || std::ranges::any_of(autoscaler->groups, &explain::GroupAnswer::chosen))) {
    return;
  }
  const Workload* set = cluster.get(cluster[pod].owner);
  const Workload* deployment = set != nullptr ? cluster.get(set->owner) : nullptr;
  if (deployment == nullptr || deployment->kind != WorkloadKind::kDeployment || !controllers::is_managed(*deployment) ||
      deployment->update.type != UpdateStrategy::Type::kRolling) {
    return;
  }
  const WhatIf what_if(cluster);
  const controllers::DeploymentSets sets(cluster, set->owner);
  std::vector<PodId> old_pods;
  for (const WorkloadId old : sets.old()) {
    for (const PodId id : controllers::pods_to_delete(cluster, old, static_cast<int>(cluster.pods_of(old).size())))
      old_pods.push_back(id);
  }
  const auto placed = std::ranges::find_if(old_pods, [&](PodId id) { return static_cast<bool>(cluster[id].node); });
  if (sets.current() != cluster[pod].owner || placed == old_pods.end()) return;

  const auto play = [&] { return unavailable_in_rollout(cluster, profiles, pod, old_pods, deployment->replicas); };
  const std::optional<int> needed = play();
  if (needed && *needed <= sets.max_unavailable()) return;
  if (needed) {
    fixes.push_back(
        fmt::format("let old pods make room with maxUnavailable: {0}, and the rollout completes: kubectl patch "
                    "deployment {1} -n {2} "
                    R"(-p '{{"spec":{{"strategy":{{"rollingUpdate":{{"maxUnavailable":{0}}}}}}}}}')",
                    *needed, deployment->meta.name, deployment->meta.ns));
  }
  // To raise a pool's limit is that remedy already.
  const auto raises_limit = [](const std::string& fix) { return strings::contains(fix, "axNodes of pool"); };
  if (autoscaler && std::ranges::any_of(autoscaler->fixes, raises_limit)) return;
  const NodeId like = cluster[*placed].node;
  add_node_like(cluster, like);
  if (play().value_or(INT32_MAX) <= sets.max_unavailable())
    fixes.push_back(fmt::format("add a node like {}, and the rollout completes", cluster[like].meta.name));
}

void add_drain_remedies(Cluster& cluster, const SchedulerProfiles& profiles, explain::ScaleDownAnswer& answer) {
  // Each trial looks at every pod. The answer for one node always has its own.
  constexpr size_t kMaxTrials = 20;
  size_t trials = 0;
  for (explain::NodeVerdict& verdict : answer.nodes) {
    std::set<PdbId> tried;
    for (const explain::NodeBlocker& blocker : verdict.blockers) {
      if (blocker.pod_reason != name_of(nodepools::BlockingPodReason::kNotEnoughPdb) || trials == kMaxTrials) continue;
      std::string_view name = blocker.pod;
      const Symbol ns(strings::take_until(name, '/'));
      const PodId pod = cluster.find<Pod>(ns, name);
      if (!pod || !cluster[pod].node || cluster.budgets_of(*cluster[pod].cls).size() != 1) continue;
      const PdbId budget = cluster.budgets_of(*cluster[pod].cls).front();
      if (!tried.insert(budget).second) continue;
      ++trials;
      if (std::string remedy = drain_remedy(cluster, profiles, pod, budget); !remedy.empty())
        verdict.notes.insert(verdict.notes.begin(), std::move(remedy));
    }
  }
}

}  // namespace stowage::sim
