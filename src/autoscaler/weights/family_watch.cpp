#include "autoscaler/weights/family_watch.h"

#include "model/well_known.h"

namespace stowage {
namespace {

bool has_weights(const PodFacts& pod) { return pod.cls != nullptr && pod.cls->weights != nullptr; }

}  // namespace

FamilyWatch::FamilyWatch(Cluster& cluster) : ClusterObserver(cluster), cluster_(cluster) {
  if (!cluster.pod_index().has_weights()) return;
  cluster.pods().for_each([&](PodId id, const Pod& pod) {
    FamilyWatch::on_pod({Change::kAdded, id, pod, {}, PodFacts::of(pod)});
  });
}

void FamilyWatch::on_pod(const PodChange& change) {
  if (has_weights(change.before) || has_weights(change.after)) on_weighted_pod(change);
  if (entries_.empty()) return;
  const PodFacts& before = change.before;
  const PodFacts& after = change.after;
  if (before.occupied_node() != after.occupied_node() || before.terminating != after.terminating ||
      before.nominated_node != after.nominated_node) {
    routes_are_stale = true;
    if (has_misplaced_pods) call_for_review();
  }
}

void FamilyWatch::on_weighted_pod(const PodChange& change) {
  const Pod& pod = change.pod;
  if (change.before == change.after) return;
  if (has_weights(change.before)) {
    Entry& entry = entry_of(change.before.owner, *change.before.cls);
    --entry.pods;
    mark(entry);
    const Node* node = cluster_.get(change.before.node);
    if (node != nullptr && (change.type == Change::kRemoved || change.after.terminating) &&
        node->has_taint(known::kTaintToBeDeleted)) {
      entry.drained_lane = entry.family.policy.lane_of(*node);
      entry.drained = cluster_.now();
    }
  }
  if (has_weights(change.after)) {
    Entry& entry = entry_of(pod);
    ++entry.pods;
    mark(entry);
  }

  if (change.type != Change::kRemoved && pod.is_weighted() && pod.awaits_node() && !pod.is_gated()) {
    waiting_.insert(change.id);
    if (pod.route == nullptr || change.before.cls != change.after.cls) routes_are_stale = true;
  } else if (waiting_.erase(change.id) > 0) {
    routes_are_stale = true;
  }
}

void FamilyWatch::on_node(const NodeChange& /*change*/) { mark_all(); }

void FamilyWatch::on_object(const ObjectChange& change) {
  if (entries_.empty()) return;
  if (change.as<NodePool>()) return mark_all();
  if (change.as<PersistentVolume>() || change.as<PersistentVolumeClaim>() || change.as<StorageClass>()) {
    routes_are_stale = true;
  }
  if (has_misplaced_pods && (change.as<DisruptionBudget>() || change.as<Workload>())) call_for_review();
}

FamilyWatch::Entry& FamilyWatch::entry_of(WorkloadId owner, const PodClass& cls) {
  Entry*& entry = by_key_[Family::key_of(owner, cls)];
  if (entry == nullptr) entry = &entries_.emplace_back(Entry{Family(owner, cls)});
  return *entry;
}

void FamilyWatch::mark(Entry& entry) {
  costs_are_stale = entry.costs_are_stale = entry.may_be_misplaced = true;
  call_for_review();
}

void FamilyWatch::mark_all() {
  routes_are_stale = true;
  for (Entry& entry : entries_) mark(entry);
}

void FamilyWatch::forget_empty_families() {
  absl::erase_if(by_key_, [](const auto& listed) { return listed.second->pods == 0; });
  entries_.remove_if([](const Entry& entry) { return entry.pods == 0; });
}

}  // namespace stowage
