#include "weights/weighted_pod_set_index.h"

#include "model/well_known.h"

namespace stowage::weights {
namespace {

bool has_weights(const PodIndexedFields& pod) { return pod.cls != nullptr && pod.cls->weights != nullptr; }

}  // namespace

WeightedPodSetIndex::WeightedPodSetIndex(Cluster& cluster) : ClusterObserver(cluster), cluster_(cluster) {
  if (!cluster.pod_index().has_weights()) return;
  cluster.pods().for_each([&](PodId id, const Pod& pod) {
    WeightedPodSetIndex::on_pod({Change::kAdded, id, pod, {}, PodIndexedFields::of(pod)});
  });
}

void WeightedPodSetIndex::on_pod(const PodChange& change) {
  if (has_weights(change.before) || has_weights(change.after)) on_weighted_pod(change);
  if (entries_.empty()) return;
  const PodIndexedFields& before = change.before;
  const PodIndexedFields& after = change.after;
  if (before.occupied_node() != after.occupied_node() || before.terminating != after.terminating ||
      before.nominated_node != after.nominated_node) {
    restrictions_are_stale = true;
    if (has_misplaced_pods) call_for_review();
  }
}

void WeightedPodSetIndex::on_weighted_pod(const PodChange& change) {
  const Pod& pod = change.pod;
  if (change.before == change.after) return;
  if (has_weights(change.before)) {
    Entry& entry = entry_of(change.before.owner, *change.before.cls);
    --entry.pods;
    mark(entry);
    const Node* node = cluster_.get(change.before.node);
    if (node != nullptr && (change.type == Change::kRemoved || change.after.terminating) &&
        node->has_taint(known::kTaintToBeDeleted)) {
      entry.drained_term = entry.pod_set.policy.term_of(*node);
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
    if (pod.restriction == nullptr || change.before.cls != change.after.cls) restrictions_are_stale = true;
  } else if (waiting_.erase(change.id) > 0) {
    restrictions_are_stale = true;
  }
}

void WeightedPodSetIndex::on_node(const NodeChange& /*change*/) { mark_all(); }

void WeightedPodSetIndex::on_object(const ObjectChange& change) {
  if (entries_.empty()) return;
  if (change.as<NodePool>()) return mark_all();
  if (change.as<PersistentVolume>() || change.as<PersistentVolumeClaim>() || change.as<StorageClass>()) {
    restrictions_are_stale = true;
  }
  if (has_misplaced_pods && (change.as<PodDisruptionBudget>() || change.as<Workload>())) call_for_review();
}

WeightedPodSetIndex::Entry& WeightedPodSetIndex::entry_of(WorkloadId owner, const PodClass& cls) {
  Entry*& entry = by_key_[WeightedPodSet::key_of(owner, cls)];
  if (entry == nullptr) entry = &entries_.emplace_back(Entry{WeightedPodSet(owner, cls)});
  return *entry;
}

void WeightedPodSetIndex::mark(Entry& entry) {
  costs_are_stale = entry.costs_are_stale = entry.may_be_misplaced = true;
  call_for_review();
}

void WeightedPodSetIndex::mark_all() {
  restrictions_are_stale = true;
  for (Entry& entry : entries_) mark(entry);
}

void WeightedPodSetIndex::forget_empty_pod_sets() {
  absl::erase_if(by_key_, [](const auto& listed) { return listed.second->pods == 0; });
  entries_.remove_if([](const Entry& entry) { return entry.pods == 0; });
}

}  // namespace stowage::weights
