#include "scheduler/queue.h"

#include "scheduler/filter_plugins.h"
#include "state/prefetch.h"

namespace stowage::scheduler {

SchedulingQueue::SortKey SchedulingQueue::sort_key_of(PodId id) const {
  const Pod& pod = cluster_[id];
  return {pod.pinned_node.empty(), -int64_t{pod.cls->priority}, pod.created, pod.serial};
}

void SchedulingQueue::add(PodId id) {
  remove(id);
  const Pod& pod = cluster_[id];
  const bool alone = !pod.nominated_node.empty() || has_claims_of_its_own(pod);
  const Batch::Key key{pod.cls, pod.owner, pod.pinned_node, pod.restriction, alone ? pod.serial : 0};
  std::unique_ptr<Batch>& batch = batches_[key];
  const bool is_new = batch == nullptr;
  if (is_new) {
    batch = std::make_unique<Batch>();
    batch->key = key;
    batch->serial = ++last_serial_;
  }
  if (id.index >= members_.size()) members_.resize(id.index + 1);
  members_[id.index] = {id, batch.get()};
  batch->pods.push_back(id);
  ++batch->live_pods;
  batch->woken_unchecked_in = 0;
  if (is_new) return make_ready(*batch);
  wake(*batch);
}

void SchedulingQueue::remove(PodId id) {
  if (!contains(id)) return;
  Batch& batch = *std::exchange(members_[id.index], {}).batch;
  if (--batch.live_pods > 0) return;
  if (batch.unschedulable) {
    unschedulable_.erase(batch.serial);
  } else {
    ready_.erase({batch.sort_key, batch.serial});
  }
  batches_.erase(Batch::Key(batch.key));
}

PodId SchedulingQueue::first_of(Batch& batch) {
  while (!contains(batch, batch.pods[batch.first])) ++batch.first;
  if (2 * batch.first > batch.pods.size())
    batch.pods.erase(batch.pods.begin(), batch.pods.begin() + std::exchange(batch.first, 0));
  return batch.pods[batch.first];
}

PodId SchedulingQueue::next() {
  while (!ready_.empty()) {
    Batch& batch = *ready_.begin()->second;
    if (!batch.is_prefetched) prefetch_ready();
    const PodId first = first_of(batch);
    // A batch gets a new key only once another has overtaken it.
    const auto second = std::next(ready_.begin());
    if (second == ready_.end() || sort_key_of(first) <= second->first.first) return first;
    ready_.erase(ready_.begin());
    make_ready(batch);
  }
  return {};
}

// Loads what the cycles of the next few batches read.
void SchedulingQueue::prefetch_ready() {
  constexpr size_t kAtOnce = 16;
  absl::InlinedVector<Batch*, kAtOnce> batches;
  for (auto next = ready_.begin(); next != ready_.end() && batches.size() < kAtOnce; ++next)
    prefetch(batches.emplace_back(next->second));
  absl::InlinedVector<PodId, kAtOnce> pods;
  for (Batch* batch : batches) {
    if (std::exchange(batch->is_prefetched, true)) continue;
    batches_.prefetch(batch->key);
    pods.push_back(first_of(*batch));
  }
  prefetch_pods(cluster_, pods);
  prefetch_constraints(cluster_, pods);
  prefetch_counted_pods(cluster_, pods);
}

std::vector<PodId> SchedulingQueue::pods_of(const Batch& batch) const {
  std::vector<PodId> pods;
  std::copy_if(batch.pods.begin() + batch.first, batch.pods.end(), std::back_inserter(pods),
               [&](PodId id) { return contains(batch, id); });
  return pods;
}

void SchedulingQueue::mark_unschedulable(Batch& batch) {
  batch.woken_unchecked_in = 0;
  if (std::exchange(batch.unschedulable, true)) return;
  ready_.erase({batch.sort_key, batch.serial});
  unschedulable_.emplace(batch.serial, &batch);
}

void SchedulingQueue::wake(Batch& batch) {
  if (!std::exchange(batch.unschedulable, false)) return;
  batch.is_prefetched = false;
  unschedulable_.erase(batch.serial);
  make_ready(batch);
}

void SchedulingQueue::make_ready(Batch& batch) {
  batch.sort_key = sort_key_of(first_of(batch));
  ready_.emplace(std::pair(batch.sort_key, batch.serial), &batch);
}

}  // namespace stowage::scheduler
