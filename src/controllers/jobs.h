#pragma once

#include <map>
#include <set>

#include "controllers/context.h"
#include "controllers/index_set.h"

namespace stowage::controllers {

// The Complete or Failed condition that holds, or null.
const WorkloadCondition* job_ending(const Workload& job);

// The controller of one Job. It counts pods as they end, since a finished pod may be deleted later.
class Job {
 public:
  Job(Context& context, WorkloadId id);

  void pod_changed(const PodChange& change);
  Requeue sync();
  NextPod next_pod();

 private:
  void generate_selector();
  bool holds_a_place(const PodIndexedFields& pod) const;
  void count_ending(const Pod& pod, bool succeeded);
  int succeeded() const;
  bool judge(WorkloadStatus& status);
  void follow_suspension(WorkloadStatus& status);
  Instant run_pods();
  void delete_pods(int count);
  PodIdentity identity_from(int64_t index) const;
  Requeue expire();

  Context& context_;
  Cluster& cluster_;
  WorkloadId id_;
  const Workload& job_;
  int succeeded_ = 0;
  int failed_ = 0;
  IndexSet completed_;
  std::multiset<int64_t> running_;  // indexes
  int failures_in_a_row_ = 0;
  Instant last_failure_ = kInfinitePast;
  std::string policy_failure_;  // set once a pod has matched a FailJob rule
  std::set<PodId> dismissed_;   // deleted by the Job itself, which is no failure
};

class Jobs : public ControllerBase {
 public:
  explicit Jobs(Context& context);

  void on_pod(const PodChange& change) {
    if (jobs_.empty()) return;
    const WorkloadId id = change.after.owner ? change.after.owner : change.before.owner;
    const Workload* owner = context_.cluster.get(id);
    if (owner == nullptr || owner->kind != WorkloadKind::kJob) return;
    if (const auto job = jobs_.find(id); job != jobs_.end()) job->second.pod_changed(change);
  }

  Job& operator[](WorkloadId id) { return jobs_.try_emplace(id, context_, id).first->second; }
  void forget(WorkloadId id) { jobs_.erase(id); }

 private:
  Context& context_;
  std::map<WorkloadId, Job> jobs_;
};

}  // namespace stowage::controllers
