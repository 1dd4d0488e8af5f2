#include "scheduler/queueing_hints.h"

#include <algorithm>

#include "scheduler/filter_plugins.h"

namespace stowage::scheduler {
namespace {

std::vector<Taint> hard_taints_of(const Node& node) {
  std::vector<Taint> taints = node.taints;
  std::erase_if(taints, [](const Taint& taint) { return !taint.blocks_scheduling(); });
  return taints;
}

// A pod that terminates keeps its resources. Only spreading stops counting it at once.
bool has_hard_spread(const Pod& pod, const SchedulerProfile& profile) {
  const std::vector<SpreadConstraint>& spread = pod.spec().spread.empty() ? profile.default_spread : pod.spec().spread;
  return std::ranges::any_of(spread, [](const SpreadConstraint& constraint) { return constraint.hard; });
}

}  // namespace

void QueueingHints::record(const PodChange& change) {
  const PodIndexedFields& before = change.before;
  const PodIndexedFields& after = change.after;
  const bool moved = before.occupied_node() != after.occupied_node() || before.cls != after.cls;
  if (before.occupied_node() && moved) freed_nodes_.push_back(before.node_name);
  if (before.occupied_node() && before.terminating != after.terminating) pods_terminate_ = true;
  if (after.occupied_node() && moved) pods_came_ = true;
  if (!before.nominated_node.empty() && before.nominated_node != after.nominated_node) {
    freed_nodes_.push_back(before.nominated_node);
  }
}

void QueueingHints::record(const NodeChange& change) {
  const Node* before = change.before;
  const Node& after = change.node;
  everything_ = everything_ || before == nullptr || before->unschedulable != after.unschedulable ||
                before->meta.labels != after.meta.labels || before->allocatable != after.allocatable ||
                hard_taints_of(*before) != hard_taints_of(after);
}

void QueueingHints::record(const ObjectChange& change) {
  storage_ = storage_ || change.as<PersistentVolume>() || change.as<PersistentVolumeClaim>() ||
             change.as<StorageClass>() || change.as<CsiNode>() || change.as<CsiDriver>() ||
             change.as<CsiStorageCapacity>();
  everything_ = everything_ || change.as<Namespace>() || change.as<Service>();
}

bool QueueingHints::may_fit_freed_nodes(const Cluster& cluster, const SchedulerProfiles& profiles,
                                        const Pod& pod) const {
  // Then preemption has to be looked at again, and the pod may be waiting for its victims.
  if (!pod.nominated_node.empty() || cluster.has_pods_below(pod.cls->priority)) return true;
  const FilterPlugins filters(cluster, profiles.of(pod.spec().scheduler_name), pod);
  return filters.depends_on_other_nodes() || std::ranges::any_of(freed_nodes_, [&](Symbol name) {
           const NodeId node = cluster.find_node(name);
           return node && filters.fits(node);
         });
}

void QueueingHints::apply(const Cluster& cluster, const SchedulerProfiles& profiles, SchedulingQueue& queue) {
  const auto by_id = [](Symbol a, Symbol b) { return a.id() < b.id(); };
  std::sort(freed_nodes_.begin(), freed_nodes_.end(), by_id);
  freed_nodes_.erase(std::unique(freed_nodes_.begin(), freed_nodes_.end()), freed_nodes_.end());

  queue.retry_if([&](SchedulingQueue::Batch& batch) {
    if (everything_ || (pods_came_ && batch.may_fit_when_pods_come)) return true;
    const Pod& pod = cluster[queue.first_of(batch)];
    if (storage_ && !pod.cls->volumes.empty()) return true;
    if (!batch.may_fit_when_pods_leave) return false;
    if (pods_terminate_ && has_hard_spread(pod, profiles.of(pod.spec().scheduler_name))) return true;
    return !freed_nodes_.empty() && may_fit_freed_nodes(cluster, profiles, pod);
  });
  *this = {};
}

}  // namespace stowage::scheduler
