#include "clusterautoscaler/change_tracker.h"

#include "base/random.h"
#include "model/disruption.h"
#include "model/node.h"
#include "model/well_known.h"
#include "nodepools/drainability.h"
#include "nodepools/projected_snapshot.h"
#include "state/prefetch.h"

namespace stowage::clusterautoscaler {
namespace {

Labels without_taint_mark(Labels annotations) {
  annotations.erase(kOwnTaintsAnnotation);
  return annotations;
}

bool differ_only_in_soft_taint(const Node& a, const Node& b) {
  return a.has_taint(known::kTaintDeletionCandidate) != b.has_taint(known::kTaintDeletionCandidate) &&
         std::max(a.taints.size(), b.taints.size()) - std::min(a.taints.size(), b.taints.size()) == 1 &&
         a.readiness == b.readiness && a.unschedulable == b.unschedulable && a.allocatable == b.allocatable &&
         a.meta.labels == b.meta.labels &&
         without_taint_mark(a.meta.annotations) == without_taint_mark(b.meta.annotations);
}

}  // namespace

ChangeTracker::ChangeTracker(const nodepools::ScalingContext& context)
    : ClusterObserver(context.cluster), context_(context), started_(context.cluster.now()) {
  context.cluster.pods().for_each([&](PodId id, const Pod& pod) {
    ChangeTracker::on_pod({Change::kAdded, id, pod, {}, PodIndexedFields::of(pod)});
  });
}

const std::vector<PodId>& ChangeTracker::waiting() {
  size_t next = 0;
  std::erase_if(waiting_, [&](PodId id) {
    prefetch_row_after(context_.cluster, waiting_, next++);
    const Pod* pod = context_.cluster.get(id);
    if (pod != nullptr && nodepools::needs_node(context_, *pod)) return false;
    if (is_listed(id)) listed_[id.index] = 0;
    return true;
  });
  return waiting_;
}

void ChangeTracker::on_pod(const PodChange& change) {
  const PodIndexedFields& before = change.before;
  const PodIndexedFields& after = change.after;
  if (before.occupied_node() != after.occupied_node() || before.cls != after.cls || before.owner != after.owner ||
      before.terminating != after.terminating || before.is_finished() != after.is_finished()) {
    count(change.pod, before, -1);
    count(change.pod, after, +1);
    if (before.occupied_node() || after.occupied_node() || is_listed(change.id)) ++changes_;
  }
  if (before.occupied_node() && after.occupied_node() && before.owner != after.owner) ++ownership_changes_;
  if (before.nominated_node != after.nominated_node || before.restriction != after.restriction) ++changes_;
  // A protection that is a duration runs from the pod's start.
  if (before.phase != after.phase && change.pod.cls->annotations.has(kDoNotDisrupt)) ++changes_;
  if (change.type == Change::kRemoved || !change.pod.is_unschedulable() || is_listed(change.id)) return;
  if (change.id.index >= listed_.size()) listed_.resize(context_.cluster.pods().slots());
  listed_[change.id.index] = change.id.generation;
  waiting_.push_back(change.id);
  ++changes_;
}

void ChangeTracker::count(const Pod& pod, const PodIndexedFields& fields, int sign) {
  if (fields.cls == nullptr || fields.is_finished()) return;
  const bool comes_with_node = pod.mirror || !pod.pinned_node.empty();
  if (!fields.terminating && !comes_with_node) demand_ += sign * stable_mix(fields.cls->index + 1);
  if (!fields.node) return;
  NodeRecord& record = edit_record_of(fields.node);
  if (fields.terminating) record.terminating += sign;
  if (record.unused && !comes_with_node && !nodepools::is_daemon_pod(context_.cluster, pod)) record.unused = false;
}

ChangeTracker::NodeRecord& ChangeTracker::edit_record_of(NodeId node) {
  if (node.index >= nodes_.size()) nodes_.resize(node.index + 1);
  return nodes_[node.index];
}

void ChangeTracker::on_node(const NodeChange& change) {
  if (change.type == Change::kAdded) edit_record_of(change.id) = {.unused = context_.cluster.now() > started_};
  const bool is_soft = change.before != nullptr && differ_only_in_soft_taint(*change.before, change.node);
  ++(is_soft ? soft_taint_changes_ : changes_);
}

void ChangeTracker::on_object(const ObjectChange& change) {
  if (change.as<Service>() || change.as<ResourceQuota>() || change.as<Unstructured>()) return;
  if (change.as<HorizontalPodAutoscaler>() || change.as<VerticalPodAutoscaler>()) return;
  // A ComputeClass has thresholds of its own, so what is known of utilization is as stale.
  if (change.as<ProvisioningPolicy>()) ++ownership_changes_;
  // Most updates of a workload are to its status. What else they bring about shows in its pods.
  if (const WorkloadId id = change.as<Workload>()) {
    const WorkloadKind kind = context_.cluster[id].kind;
    if (change.type != Change::kUpdated) {
      if (kind == WorkloadKind::kDaemonSet || kind == WorkloadKind::kCustom) ++ownership_changes_;
    } else if (kind != WorkloadKind::kDaemonSet && context_.options.min_replica_count == 0) {
      return;
    }
  }
  ++changes_;
}

}  // namespace stowage::clusterautoscaler
