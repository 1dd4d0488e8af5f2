#pragma once

#include <absl/container/flat_hash_map.h>

#include <map>
#include <set>
#include <string>
#include <tuple>

#include "state/cluster.h"

namespace stowage::controllers {

bool has_local_queues(const Cluster& cluster);
inline bool names_a_queue(const Workload& job) {
  return job.kind == WorkloadKind::kJob && !job.meta.labels.get(kueue::kQueueNameLabel).empty();
}
inline const kueue::Workload& kueue_workload(const Cluster& cluster, KueueId id) {
  return std::get<kueue::Workload>(cluster[id].spec);
}
// Finds the Job's ClusterQueue, which is left empty if there is none. Returns why that admits nothing of this Job now.
std::string find_cluster_queue(const Cluster& cluster, const Workload& job, Symbol& name);

// The Jobs that wait for admission, kept as they and their Workloads change.
// It is valid until another of Kueue's objects or a Namespace changes.
class KueueQueues {
 public:
  // By priority, then by age. The last part is the Job.
  using Rank = std::tuple<int64_t, Instant, WorkloadId>;

  // Jobs of one ClusterQueue that ask for the same. As under Kueue's SchedulingEquivalenceHashing, one refusal answers
  // for all of them.
  struct LikeJobs {
    PodSpec spec;  // without what has no bearing on a quota or a flavor
    std::set<Rank> jobs;
  };
  // By namespace, pods, the first part of the rank, CPU and memory.
  using Lists = std::multimap<std::tuple<Symbol, int, int64_t, int64_t, int64_t>, LikeJobs>;

  // Every Job counts as changed.
  explicit KueueQueues(const Cluster& cluster);

  // The Workload has changed, or is being removed.
  void follow_workload(KueueId id, Change change = Change::kUpdated);
  void follow_job(WorkloadId id) { changed_jobs_.insert(id); }
  // Each has to be filed again. Some may have gone.
  std::set<WorkloadId> take_changed_jobs() { return std::exchange(changed_jobs_, {}); }
  // Puts the Job where it waits now, if anywhere. A LikeJobs that it leaves empty stays until drop_empty_lists.
  void file(WorkloadId id);
  void drop_empty_lists();

  // Whether Kueue acts for the Job, which may have gone.
  bool is_queued(WorkloadId id) const;
  // As it was last filed.
  bool is_waiting(WorkloadId id) const { return places_.contains(id); }
  std::set<KueueId> workloads_of(Symbol ns, Symbol job) const;
  // No id if the Job has none.
  KueueId workload_of(WorkloadId job) const;
  // The ClusterQueues, the Cohorts, and the Workloads that use their quotas.
  const std::set<KueueId>& quota_objects() const { return quota_objects_; }
  const std::map<Symbol, Lists>& by_cluster_queue() const { return by_cluster_queue_; }
  // The Jobs that wait in no ClusterQueue, with the reason.
  const std::map<Rank, std::string>& shut_out() const { return shut_out_; }

 private:
  using JobName = std::pair<Symbol, Symbol>;  // with its namespace
  struct Place {
    Rank rank;
    LikeJobs* list = nullptr;  // null: it is shut out
  };

  LikeJobs& list_for(Symbol cluster_queue, const Workload& job, const Rank& rank);

  const Cluster& cluster_;
  bool has_local_queues_;
  absl::flat_hash_map<JobName, std::set<KueueId>> workloads_by_job_;
  absl::flat_hash_map<KueueId, JobName> jobs_by_workload_;
  std::set<KueueId> quota_objects_;
  std::set<WorkloadId> changed_jobs_;
  absl::flat_hash_map<WorkloadId, Place> places_;
  std::map<Symbol, Lists> by_cluster_queue_;
  std::map<Rank, std::string> shut_out_;
};

}  // namespace stowage::controllers
