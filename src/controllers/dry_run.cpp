#include "controllers/dry_run.h"

#include "base/format.h"
#include "controllers/disruption_controller.h"
#include "controllers/pod_lifecycle.h"
#include "controllers/volumes.h"
#include "controllers/workload_controllers.h"
#include "state/admission.h"
#include "state/daemons.h"

namespace stowage::controllers {

void fill_budget_statuses(Cluster& cluster) {
  for (const PdbId id : cluster.all<PodDisruptionBudget>().ids()) {
    if (cluster[id].status) continue;
    const PodDisruptionBudget::Status status = budget_status(cluster, cluster[id]);
    cluster.update(id, [&](PodDisruptionBudget& budget) { budget.status = status; });
  }
}

void bind_immediate_claims(Cluster& cluster, uint64_t seed) {
  if (!cluster.all<PersistentVolumeClaim>().empty()) Volumes(cluster, seed).bind_pending_claims();
}

std::vector<std::string> start_new_daemon_sets(Cluster& cluster, WorkloadId except) {
  std::vector<std::string> names;
  for (const WorkloadId id : cluster.all<Workload>().ids()) {
    const Workload& set = cluster[id];
    const bool is_new = set.meta.uid.empty() && set.pod.spec && cluster.pods_of(id).empty();
    if (set.kind != WorkloadKind::kDaemonSet || id == except || !is_new) continue;
    const DaemonRules rules(set);
    Admission admitted = admit(cluster, rules.pod_template(), PodAge::kNew, id);
    if (!admitted.refusal.empty()) continue;
    const PodClass* cls = cluster.intern(std::move(admitted.pod));
    for (const NodeId node : cluster.nodes().ids()) {
      const Symbol node_name = cluster[node].meta.name;
      const std::string name = fmt::format("{}-{}", set.meta.name, node_name);
      if (!rules.should_start_on(cluster[node]) || cluster.find<Pod>(cls->ns, name)) continue;
      const PodId pod = cluster.add({.name = name,
                                     .cls = cls,
                                     .owner = id,
                                     .node_name = node_name,
                                     .pinned_node = node_name,
                                     .created = cluster.now()});
      if (kubelet_rejection(cluster, pod)) {
        cluster.remove(pod);
      } else {
        cluster.update(pod, [&](Pod& row) { row.started = cluster.now(); });
      }
    }
    if (!cluster.pods_of(id).empty()) names.push_back(set.meta.key());
  }
  return names;
}

NextPod next_pod_of(Cluster& cluster, WorkloadId workload) {
  Context context(cluster, 0);
  NextPod next = WorkloadControllers(context).next_pod(workload);
  if (next.pod) ensure_ephemeral_claims(cluster, *next.pod);
  return next;
}

}  // namespace stowage::controllers
