#include "controllers/gangs/gang_dry_run.h"

#include "controllers/dry_run.h"
#include "controllers/gangs/volcano_job.h"
#include "state/gang.h"

namespace stowage::controllers {
namespace {

void make_first_pods(Cluster& cluster, WorkloadId id, int most) {
  const Workload& workload = cluster[id];
  if (workload.owner || !cluster.pods_of(id).empty() || !cluster.workloads_of(id).empty()) return;
  const JobSpec& job = workload.job;
  const int of_job = job.suspend ? 0 : std::min(job.parallelism, job.completions.value_or(job.parallelism));
  const int wanted = has_replicas(workload.kind) ? workload.replicas : workload.kind == WorkloadKind::kJob ? of_job : 0;
  for (int made = 0; made < std::min(wanted, most); ++made) {
    NextPod next = next_pod_of(cluster, id);
    if (!next.pod || !next.refusal.empty() || cluster.find<Pod>(next.pod->ns(), next.pod->name)) return;
    cluster.add(std::move(*next.pod));
  }
}

}  // namespace

PodId make_gang_members(Cluster& cluster, WorkloadId workload) {
  const Workload& asked = cluster[workload];
  if (!is_managed(asked)) return {};
  const PodGroupRef ref = PodGroupRef::of(asked.pod);
  if (asked.kind == WorkloadKind::kVolcanoJob) {
    WorkloadContext context(cluster, 0, WorkloadQueue::Purpose::kSync);
    sync_volcano_job(context, workload);
  } else if (const PodGroup* group = find_pod_group(cluster, asked.meta.ns, ref)) {
    for (const WorkloadId id : cluster.all<Workload>().ids()) {
      const Workload& other = cluster[id];
      if (is_managed(other) && other.meta.ns == asked.meta.ns && PodGroupRef::of(other.pod) == ref)
        make_first_pods(cluster, id, group->min_count);
    }
  } else {
    return {};
  }
  for (const PodId id : cluster.pods().ids()) {
    const Pod& pod = cluster[id];
    if (pod.awaits_node() && (pod.owner == workload || cluster.top_owner(pod.owner) == workload)) return id;
  }
  return {};
}

}  // namespace stowage::controllers
