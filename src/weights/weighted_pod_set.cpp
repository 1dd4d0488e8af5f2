#include "weights/weighted_pod_set.h"

#include <algorithm>

#include "base/check.h"
#include "base/prefetch.h"
#include "model/well_known.h"

namespace stowage::weights {
namespace {

bool has_weights(const PodIndexedFields& pod) { return pod.cls != nullptr && pod.cls->weights != nullptr; }

bool is_active(const PodIndexedFields& pod) { return pod.cls != nullptr && !pod.terminating && !pod.is_finished(); }

// True if a pod has at most got its restriction or a node, or has started.
bool goes_as_planned(const PodIndexedFields& before, const PodIndexedFields& after) {
  return before.cls == after.cls && before.owner == after.owner && is_active(before) == is_active(after) &&
         before.nominated_node == after.nominated_node && (before.node_name.empty() || !after.node_name.empty());
}

bool has_an_order(const WeightedPodSetIndex::Entry& entry) { return entry.pod_set.policy.mode == WeightMode::kOrder; }

}  // namespace

TermCounts::TermCounts(const Cluster& cluster, const WeightedPodSet& pod_set) : placed(pod_set.policy.last_term() + 1) {
  const std::span<const PodId> members =
      pod_set.owner ? cluster.pods_of(pod_set.owner) : std::span(cluster.pod_index().pods_of(*pod_set.bare_class));
  for (const PodId id : members) prefetch(&cluster[id]);
  for (const PodId id : members) {
    const Pod& pod = cluster[id];
    if (!pod.is_active() || !pod.is_weighted() || pod.owner != pod_set.owner || pod.cls->weights != &pod_set.policy) {
      continue;
    }
    if (pod.is_ready()) ++ready;
    if (pod.has_node()) {
      placed[pod.node ? cluster.node_index().term_of(pod_set.policy, pod.node) : pod_set.policy.last_term()].push_back(
          id);
    } else if (!pod.is_gated()) {
      waiting.push_back(id);
    }
  }
}

std::vector<int> TermCounts::counts() const {
  std::vector<int> sizes;
  sizes.reserve(placed.size());
  for (const std::vector<PodId>& pods : placed) sizes.push_back(static_cast<int>(pods.size()));
  return sizes;
}

int TermCounts::size() const {
  size_t pods = waiting.size();
  for (const std::vector<PodId>& term : placed) pods += term.size();
  return static_cast<int>(pods);
}

ObjectRef ref_to_pod_set(const Cluster& cluster, const Pod& member) {
  const Workload* workload = cluster.get(cluster.top_owner(member.owner));
  return workload != nullptr ? ref_to(*workload) : ref_to(member);
}

Event weights_event(ObjectRef about, std::string_view reason, std::string message) {
  static const Symbol component{"stowage"};
  return {.about = std::move(about), .reason = Symbol(reason), .message = std::move(message), .component = component};
}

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
  const bool is_as_planned = goes_as_planned(change.before, change.after);
  if (has_weights(change.before)) {
    Entry& entry = entry_of(change.before.owner, *change.before.cls);
    --entry.pods;
    entry.only_awaits_nodes &= is_as_planned;
    mark(entry);
    const Node* node = cluster_.get(change.before.node);
    if (node != nullptr && (change.type == Change::kRemoved || change.after.terminating) &&
        (node->has_taint(known::kTaintToBeDeleted) || node->has_taint(kDisruptedTaint))) {
      entry.drained_term = entry.pod_set.policy.term_of(*node);
      entry.drained = cluster_.now();
    }
  }
  if (has_weights(change.after)) {
    Entry& entry = entry_of(pod);
    ++entry.pods;
    entry.only_awaits_nodes &= is_as_planned;
    mark(entry);
  }

  if (change.type != Change::kRemoved && pod.is_weighted() && pod.awaits_node() && !pod.is_gated()) {
    waiting_.insert(change.id);
    if (pod.restriction == nullptr || change.before.cls != change.after.cls) restrictions_are_stale = true;
  } else if (waiting_.erase(change.id) > 0) {
    restrictions_are_stale = true;
  }
}

void WeightedPodSetIndex::on_node(const NodeChange& change) {
  mark_after_node_change(change.before != nullptr && change.before->meta.labels != change.node.meta.labels);
}

void WeightedPodSetIndex::on_object(const ObjectChange& change) {
  if (entries_.empty()) return;
  if (change.as<NodeClaim>() && change.type != Change::kUpdated) reconsider();
  if (change.as<NodePool>() || change.as<KarpenterNodePool>()) return mark_after_node_change(false);
  if (change.as<PersistentVolume>() || change.as<PersistentVolumeClaim>() || change.as<StorageClass>()) {
    restrictions_are_stale = true;
  }
  if (has_misplaced_pods && (change.as<PodDisruptionBudget>() || change.as<Workload>())) call_for_review();
}

WeightedPodSetIndex::Entry& WeightedPodSetIndex::entry_of(WorkloadId owner, const PodClass& cls) {
  STOWAGE_CHECK(cls.weights != nullptr);
  Entry*& entry = by_key_[WeightedPodSet::key_of(owner, cls)];
  if (entry == nullptr) {
    entry = &entries_.emplace_back(Entry{WeightedPodSet(owner, cls)});
    orders_ += has_an_order(*entry) ? 1 : 0;
  }
  return *entry;
}

void WeightedPodSetIndex::mark(Entry& entry) {
  costs_are_stale = entry.costs_are_stale = entry.may_be_misplaced = true;
  call_for_review();
}

// An order reads the pools' sizes and all their nodes. A ratio that is met reads only the terms of its pods' nodes, and
// one that is not stays marked.
void WeightedPodSetIndex::mark_after_node_change(bool changes_terms) {
  restrictions_are_stale = true;
  if (entries_.empty()) return;
  call_for_review();
  orders_are_stale_ = orders_ > 0;
  ratios_are_stale_ |= changes_terms;
  costs_are_stale |= orders_are_stale_ || ratios_are_stale_;
}

std::list<WeightedPodSetIndex::Entry>& WeightedPodSetIndex::all() {
  if (!orders_are_stale_ && !ratios_are_stale_) return entries_;
  for (Entry& entry : entries_) {
    if (has_an_order(entry) ? orders_are_stale_ : ratios_are_stale_)
      entry.costs_are_stale = entry.may_be_misplaced = true;
  }
  orders_are_stale_ = ratios_are_stale_ = false;
  return entries_;
}

void WeightedPodSetIndex::reconsider() {
  restrictions_are_stale = true;
  if (has_misplaced_pods) call_for_review();
}

void WeightedPodSetIndex::forget_empty_pod_sets() {
  absl::erase_if(by_key_, [](const auto& listed) { return listed.second->pods == 0; });
  entries_.remove_if([](const Entry& entry) { return entry.pods == 0; });
  orders_ = static_cast<int>(std::ranges::count_if(entries_, has_an_order));
}

}  // namespace stowage::weights
