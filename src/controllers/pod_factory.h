#pragma once

#include <map>

#include "base/prefetch.h"
#include "base/random.h"
#include "controllers/creation_retries.h"
#include "controllers/resource_quota.h"
#include "controllers/work_queue.h"
#include "state/timer_queue.h"

namespace stowage::controllers {

struct NextPod {
  std::optional<Pod> pod;  // admitted, and not yet added; absent when the workload tells nothing about its pods
  std::string refusal;     // why the API server would refuse it (LimitRange, quota, ...), or why there is no pod
};

// The fields in which a pod differs from its template.
struct PodIdentity {
  std::string name;  // empty: generated from the owner's, and from the ordinal if there is one
  int ordinal = -1;
  Symbol pinned_node;
  Labels labels;
  Labels annotations;
  std::vector<Volume> own_claims;
  std::function<std::string()> claim_error;  // set if one of those could not be made; it tries again
};

// Makes pods for workloads, through admission and quotas. It remembers who was refused, and marks them again when
// there is a point in trying.
class PodFactory : public ControllerBase {
 public:
  PodFactory(Cluster& cluster, WorkQueue<Workload>& workloads, ResourceQuotaController& quotas, uint64_t seed)
      : cluster_(cluster),
        workloads_(workloads),
        quotas_(quotas),
        names_(seed, "pod names"),
        refused_(cluster, workloads) {}

  void on_pod(const PodChange& change) {
    if (change.type == Change::kRemoved && !awaiting_names_.empty()) name_freed(change.pod);
  }
  void on_object(const ObjectChange& change);
  Requeue requeue() const {
    Requeue next = refused_.requeue();
    next.include({.periodic = retries_.next_due()});
    return next;
  }
  void reconcile();
  void list_blocked_work(std::vector<BlockedWork>& blocked_work) const;

  // Returns whether all were made. A name that is taken waits for its pod to go.
  bool create(WorkloadId owner, const PodTemplate& pod, int count, const PodIdentity& identity = {});
  void prefetch_for(WorkloadId owner) const {
    prefetch(owner.index < admitted_.size() ? &admitted_[owner.index] : nullptr);
  }
  NextPod dry_run(WorkloadId owner, const PodTemplate& pod, const PodIdentity& identity = {});

  // The API server's error for a ReplicaSet or a Job that the owner is about to make; empty if it may.
  std::string creation_error(WorkloadId owner, WorkloadKind kind, Symbol name);

  // The error of the owner's latest sync, if it could not make a pod; otherwise null.
  const std::string* failure(WorkloadId owner) const;
  void set_failure(WorkloadId owner, std::string why) { failures_[owner] = std::move(why); }
  void forget_failure(WorkloadId owner) { failures_.erase(owner); }
  // A sync that has not failed ends the backoff.
  void end_sync(WorkloadId owner) {
    if (!failures_.contains(owner)) refused_.forget(owner);
  }

  // A node has turned this pod away, and would do the same to its replacement: its owner has to back off.
  void note_rejection(PodId id, std::string_view why);
  bool is_backing_off(WorkloadId owner) const;

 private:
  struct Admitted {
    PodTemplate asked;
    PodTemplate pod;
    const PodClass* cls = nullptr;  // interned when first needed, since a StatefulSet's pods have their own
    std::string refusal;
    uint64_t epoch = 0;
  };
  struct Backoff {
    Instant last = kNever;
    Duration delay{0};
    int64_t generation = 0;
    std::string why;
    std::vector<PodId> rejected;
  };

  NextPod prototype(WorkloadId owner, const PodTemplate& pod, const PodIdentity& identity);
  Admitted& admitted(WorkloadId owner, const PodTemplate& pod);
  std::string refusal_of(WorkloadId owner, const PodTemplate& pod, const PodIdentity& identity);
  std::string unused_name(Symbol ns, const std::string& prefix);
  void add(const Workload& owner, Pod pod);
  void fail(WorkloadId id, const PodIdentity& identity, std::string_view refusal);
  void clear_rejected(WorkloadId owner);
  void name_freed(const Pod& pod);

  Cluster& cluster_;
  WorkQueue<Workload>& workloads_;
  ResourceQuotaController& quotas_;
  Random names_;
  std::vector<Admitted> admitted_;  // by the owner's slot
  uint64_t epoch_ = 1;              // moves with the objects that admission reads
  std::map<WorkloadId, std::string> failures_;
  std::map<std::pair<Symbol, std::string>, WorkloadId> awaiting_names_;
  std::map<WorkloadId, Backoff> backoffs_;
  TimerQueue<WorkloadId> retries_;
  CreationRetries refused_;
};

}  // namespace stowage::controllers
