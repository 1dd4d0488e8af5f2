#include "controllers/gangs/kueue_queues.h"

#include <algorithm>

#include "base/format.h"
#include "controllers/gangs/kueue_quotas.h"
#include "controllers/workload_context.h"

namespace stowage::controllers {

bool has_local_queues(const Cluster& cluster) {
  const Table<KueueObject>& objects = cluster.all<KueueObject>();
  for (size_t slot = 0; slot < objects.slots(); ++slot) {
    if (objects.id_at(slot) && objects[objects.id_at(slot)].kind == kueue::kLocalQueue) return true;
  }
  return false;
}

std::string find_cluster_queue(const Cluster& cluster, const Workload& job, Symbol& name) {
  const Symbol local_name = job.meta.labels.get(kueue::kQueueNameLabel);
  const auto* local = find_kueue_spec<kueue::LocalQueue>(cluster, kueue::kLocalQueue, job.meta.ns, local_name);
  if (local == nullptr) return fmt::format("LocalQueue {} doesn't exist", local_name);
  const auto* queue = find_kueue_spec<kueue::ClusterQueue>(cluster, kueue::kClusterQueue, {}, local->cluster_queue);
  if (queue == nullptr) return fmt::format("ClusterQueue {} doesn't exist", local->cluster_queue);
  name = local->cluster_queue;
  if (local->is_stopped) return fmt::format("LocalQueue {} is inactive", local_name);
  if (queue->is_stopped) return fmt::format("ClusterQueue {} is inactive: it is stopped", name);
  for (const auto& quota : queue->quotas) {
    const Symbol flavor = quota.first.first;
    if (find_kueue_spec<kueue::ResourceFlavor>(cluster, kueue::kResourceFlavor, {}, flavor) == nullptr)
      return fmt::format("ClusterQueue {} is inactive: it references missing ResourceFlavor {}", name, flavor);
  }
  const auto* ns = cluster.get<Namespace>({}, job.meta.ns);
  const bool is_selected =
      ns != nullptr && queue->namespace_selector && queue->namespace_selector->matches(ns->meta.labels);
  return is_selected ? ""
                     : fmt::format("Workload namespace doesn't match the namespaceSelector of ClusterQueue {}", name);
}

KueueQueues::KueueQueues(const Cluster& cluster) : cluster_(cluster), has_local_queues_(has_local_queues(cluster)) {
  cluster.all<KueueObject>().for_each([&](KueueId id, const KueueObject& object) {
    if (std::holds_alternative<kueue::ClusterQueue>(object.spec)) quota_objects_.insert(id);
    if (std::holds_alternative<kueue::Workload>(object.spec)) follow_workload(id);
  });
  cluster.all<Workload>().for_each([&](WorkloadId id, const Workload&) {
    if (is_queued(id)) follow_job(id);
  });
}

void KueueQueues::follow_workload(KueueId id, Change change) {
  const auto follow_named_job = [&](const JobName& job) {
    if (const WorkloadId found = cluster_.find_workload(WorkloadKind::kJob, job.first, job.second.view()))
      follow_job(found);
  };
  // An edit may have taken it from its Job.
  if (const auto former = jobs_by_workload_.extract(id)) {
    const auto listed = workloads_by_job_.find(former.mapped());
    listed->second.erase(id);
    if (listed->second.empty()) workloads_by_job_.erase(listed);
    quota_objects_.erase(id);
    follow_named_job(former.mapped());
  }
  if (change == Change::kRemoved) return;
  const kueue::Workload& workload = kueue_workload(cluster_, id);
  const JobName job = jobs_by_workload_[id] = {cluster_[id].meta.ns, workload.job};
  workloads_by_job_[job].insert(id);
  if (workload.admission && !workload.is_finished) quota_objects_.insert(id);
  follow_named_job(job);
}

bool KueueQueues::is_queued(WorkloadId id) const {
  const Workload* job = cluster_.get(id);
  return has_local_queues_ && job != nullptr && names_a_queue(*job) && is_managed(*job);
}

std::set<KueueId> KueueQueues::workloads_of(Symbol ns, Symbol job) const {
  const auto listed = workloads_by_job_.find(std::pair(ns, job));
  return listed != workloads_by_job_.end() ? listed->second : std::set<KueueId>();
}

KueueId KueueQueues::workload_of(WorkloadId job) const {
  const std::set<KueueId> all = workloads_of(cluster_[job].meta.ns, cluster_[job].meta.name);
  return all.empty() ? KueueId{} : *all.rbegin();
}

void KueueQueues::file(WorkloadId id) {
  if (const auto former = places_.extract(id)) {
    const auto& [rank, list] = former.mapped();
    if (list != nullptr) list->jobs.erase(rank);
    shut_out_.erase(rank);
  }
  const KueueId workload_id = is_queued(id) && cluster_[id].job.suspend ? workload_of(id) : KueueId{};
  if (!workload_id) return;
  const kueue::Workload& workload = kueue_workload(cluster_, workload_id);
  if (workload.is_finished || workload.admission) return;

  Place& place = places_[id];
  place.rank = {-int64_t{workload.priority}, cluster_[workload_id].meta.created, id};
  Symbol queue;
  std::string why =
      workload.is_active ? find_cluster_queue(cluster_, cluster_[id], queue) : "its Workload is deactivated";
  if (why.empty()) {
    place.list = &list_for(queue, cluster_[id], place.rank);
    place.list->jobs.insert(place.rank);
  } else {
    shut_out_[place.rank] = std::move(why);
  }
}

KueueQueues::LikeJobs& KueueQueues::list_for(Symbol cluster_queue, const Workload& job, const Rank& rank) {
  PodSpec spec = *job.pod.spec;
  spec.source = {};
  spec.volumes.clear();
  for (std::vector<Container>* containers : {&spec.init_containers, &spec.containers}) {
    for (Container& container : *containers) container.name = container.image = {};
  }
  const Resources requests = Resources::from(effective_requests(spec));
  const Lists::key_type key{job.meta.ns, pods_to_admit(job), std::get<int64_t>(rank), requests.milli_cpu,
                            requests.memory};
  Lists& lists = by_cluster_queue_[cluster_queue];
  const auto [first, last] = lists.equal_range(key);
  const auto known = std::find_if(first, last, [&](const auto& list) { return list.second.spec == spec; });
  return (known != last ? known : lists.emplace(key, LikeJobs{std::move(spec)}))->second;
}

void KueueQueues::drop_empty_lists() {
  for (auto& [name, lists] : by_cluster_queue_)
    std::erase_if(lists, [](const auto& list) { return list.second.jobs.empty(); });
  std::erase_if(by_cluster_queue_, [](const auto& queue) { return queue.second.empty(); });
}

}  // namespace stowage::controllers
