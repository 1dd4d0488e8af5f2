#include "scheduler/queue.h"

#include "scheduler/filter_plugins.h"

namespace stowage::scheduler {

SchedulingQueue::Urgency SchedulingQueue::urgency_of(PodId id) const {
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
  is_new ? file(*batch) : wake(*batch);
}

void SchedulingQueue::remove(PodId id) {
  if (id.index >= members_.size() || members_[id.index].id != id) return;
  Batch& batch = *std::exchange(members_[id.index], {}).batch;
  if (--batch.live_pods > 0) return;
  batch.unschedulable ? unschedulable_.erase(batch.serial) : ready_.erase({batch.filed_as, batch.serial});
  batches_.erase(Batch::Key(batch.key));
}

PodId SchedulingQueue::first_of(Batch& batch) {
  while (!holds(batch, batch.pods.front())) batch.pods.pop_front();
  return batch.pods.front();
}

PodId SchedulingQueue::next() {
  while (!ready_.empty()) {
    Batch& batch = *ready_.begin()->second;
    const PodId first = first_of(batch);
    // A batch is filed anew only once another has become more urgent.
    const auto second = std::next(ready_.begin());
    if (second == ready_.end() || urgency_of(first) <= second->first.first) return first;
    ready_.erase(ready_.begin());
    file(batch);
  }
  return {};
}

std::vector<PodId> SchedulingQueue::pods_of(const Batch& batch) const {
  std::vector<PodId> pods;
  std::copy_if(batch.pods.begin(), batch.pods.end(), std::back_inserter(pods),
               [&](PodId id) { return holds(batch, id); });
  return pods;
}

void SchedulingQueue::mark_unschedulable(Batch& batch) {
  if (std::exchange(batch.unschedulable, true)) return;
  ready_.erase({batch.filed_as, batch.serial});
  unschedulable_.emplace(batch.serial, &batch);
}

void SchedulingQueue::wake(Batch& batch) {
  if (!std::exchange(batch.unschedulable, false)) return;
  unschedulable_.erase(batch.serial);
  file(batch);
}

void SchedulingQueue::file(Batch& batch) {
  batch.filed_as = urgency_of(first_of(batch));
  ready_.emplace(std::pair(batch.filed_as, batch.serial), &batch);
}

}  // namespace stowage::scheduler
