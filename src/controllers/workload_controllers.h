#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <map>

#include "controllers/daemon_sets.h"
#include "controllers/jobs.h"
#include "controllers/rollouts.h"
#include "controllers/stateful_set.h"
#include "controllers/workload_context.h"

namespace stowage::controllers {

// Acts for owners that the input names and lacks, and for custom controllers: each pod that is deleted gets a
// copy, and a custom one can be scaled. DaemonSets follow nodes, and have their own controller even then.
class PlaceholderOwners : public ControllerBase {
 public:
  explicit PlaceholderOwners(WorkloadContext& context) : context_(context) {}

  void on_pod(const PodChange& change) {
    if (change.type == Change::kRemoved || change.after.terminating != change.before.terminating) pod_leaves(change);
  }

  Requeue sync(WorkloadId id);
  void forget(WorkloadId id) { replacements_.erase(id); }

 private:
  struct Replacement {
    const PodClass* cls;
    PodIdentity identity;
  };

  void pod_leaves(const PodChange& change);
  void scale_pods(WorkloadId id);
  void scale_workloads(WorkloadId id);

  WorkloadContext& context_;
  bool is_scaling_in_ = false;
  std::map<WorkloadId, std::deque<Replacement>> replacements_;
};

// Hands each workload that needs a sync to the controller of its kind.
class WorkloadControllers : public ControllerBase {
 public:
  explicit WorkloadControllers(WorkloadContext& context)
      : context_(context), daemon_sets_(context), jobs_(context), rollouts_(context), placeholder_owners_(context) {}

  void on_pod(const PodChange& change) {
    context_.workloads.on_pod(change);
    daemon_sets_.on_pod(change);
    jobs_.on_pod(change);
    if (!stateful_sets_.empty()) tell_stateful_sets(change);
    placeholder_owners_.on_pod(change);
  }
  void on_node(const NodeChange& change) { daemon_sets_.on_node(change); }
  void on_object(const ObjectChange& change) {
    context_.workloads.on_object(change);
    rollouts_.on_object(change);
  }
  void list_blocked_work(std::vector<BlockedWork>& blocked_work) const { rollouts_.list_blocked_work(blocked_work); }
  Requeue requeue() const { return context_.workloads.requeue(); }
  void reconcile();

  // The template of the revision before the present one, if the workload has had one.
  std::optional<PodTemplate> previous_template(WorkloadId id);
  NextPod next_pod(WorkloadId id);

 private:
  void tell_stateful_sets(const PodChange& change);
  void prefetch_next_syncs();
  Requeue sync(WorkloadId id);
  void forget(WorkloadId id);
  StatefulSetSyncer& stateful_set(WorkloadId id) { return stateful_sets_.try_emplace(id, context_, id).first->second; }

  WorkloadContext& context_;
  DaemonSetController daemon_sets_;
  JobController jobs_;
  RolloutController rollouts_;
  PlaceholderOwners placeholder_owners_;
  absl::flat_hash_map<WorkloadId, StatefulSetSyncer> stateful_sets_;
};

}  // namespace stowage::controllers
