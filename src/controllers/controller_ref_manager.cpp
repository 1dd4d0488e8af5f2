#include "controllers/controller_ref_manager.h"

#include <absl/container/flat_hash_map.h>

#include <charconv>

#include "controllers/workload_context.h"

namespace stowage::controllers {
namespace {

// The workloads of some kinds, filed under one label that each requires.
class Adopters {
 public:
  Adopters(const Cluster& cluster, std::initializer_list<WorkloadKind> kinds) : cluster_(cluster) {
    cluster.all<Workload>().for_each([&](WorkloadId id, const Workload& workload) {
      const bool is_wanted = std::find(kinds.begin(), kinds.end(), workload.kind) != kinds.end();
      if (!is_wanted || !is_managed(workload) || workload.selector.empty()) return;
      const Labels& required = workload.selector.match_labels;
      filed_[{workload.meta.ns, required.empty() ? Label{} : *required.begin()}].push_back(id);
    });
  }

  // The first that selects these labels and for which `accepts(const Workload&)`.
  template <class Accepts>
  WorkloadId find(Symbol ns, const Labels& labels, Accepts accepts) const {
    WorkloadId first;
    const auto search = [&](const Label& label) {
      const auto candidates = filed_.find({ns, label});
      if (candidates == filed_.end()) return;
      for (const WorkloadId id : candidates->second) {
        if ((!first || id < first) && cluster_[id].selector.matches(labels) && accepts(cluster_[id])) first = id;
      }
    };
    search({});
    for (const Label& label : labels) search(label);
    return first;
  }

 private:
  const Cluster& cluster_;
  absl::flat_hash_map<std::pair<Symbol, Label>, std::vector<WorkloadId>> filed_;
};

bool is_orphan(const Pod& pod) { return !pod.owner && !pod.mirror && pod.is_active(); }

void adopt_replica_sets(Cluster& cluster) {
  const Adopters deployments(cluster, {WorkloadKind::kDeployment});
  cluster.all<Workload>().for_each([&](WorkloadId id, const Workload& set) {
    if (set.kind != WorkloadKind::kReplicaSet || set.owner || set.owner_state != OwnerState::kPresent) return;
    const WorkloadId owner = deployments.find(set.meta.ns, set.meta.labels, [](const Workload&) { return true; });
    if (owner) cluster.update(id, [&](Workload& row) { row.owner = owner; });
  });
}

void adopt_pods(Cluster& cluster, const std::vector<PodId>& orphans) {
  const Adopters adopters(cluster, {WorkloadKind::kReplicaSet, WorkloadKind::kReplicationController,
                                    WorkloadKind::kStatefulSet, WorkloadKind::kDaemonSet});
  for (const PodId id : orphans) {
    const Pod& pod = cluster[id];
    const WorkloadId owner = adopters.find(pod.ns(), pod.cls->labels, [&](const Workload& workload) {
      return workload.kind != WorkloadKind::kStatefulSet || ordinal_in(workload, pod.name) >= 0;
    });
    if (owner) cluster.update(id, [&](Pod& row) { row.owner = owner; });
  }
}

}  // namespace

int ordinal_in(const Workload& stateful_set, std::string_view pod_name) {
  const size_t dash = pod_name.rfind('-');
  if (dash == std::string_view::npos || stateful_set.meta.name != pod_name.substr(0, dash)) return -1;
  int ordinal = -1;
  const char* const end = pod_name.data() + pod_name.size();
  return std::from_chars(pod_name.data() + dash + 1, end, ordinal).ptr == end ? ordinal : -1;
}

void ControllerRefManager::on_object(const ObjectChange& change) {
  const WorkloadId id = change.as<Workload>();
  if (id && change.type == Change::kAdded && !cluster_[id].owner) has_new_owners_ = true;
}

void ControllerRefManager::release_if_unselected(PodId id) {
  const Pod& pod = cluster_[id];
  const Workload* owner = cluster_.get(pod.owner);
  if (owner == nullptr || owner->owner_state != OwnerState::kPresent || owner->selector.matches(pod.cls->labels))
    return;
  cluster_.update(id, [](Pod& row) { row.owner = {}; });
}

void ControllerRefManager::reconcile() {
  std::vector<PodId> candidates = std::exchange(pods_, {});
  std::erase_if(candidates, [&](PodId id) { return cluster_.get(id) == nullptr; });
  for (const PodId id : candidates) release_if_unselected(id);
  if (std::exchange(has_new_owners_, false)) {
    adopt_replica_sets(cluster_);
    candidates = cluster_.pods().ids();
  }
  std::erase_if(candidates, [&](PodId id) { return !is_orphan(cluster_[id]); });
  if (!candidates.empty()) adopt_pods(cluster_, candidates);
}

}  // namespace stowage::controllers
