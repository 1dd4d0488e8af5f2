#include "scheduler/queueing_hints.h"

#include <algorithm>

#include "scheduler/filter_plugins.h"
#include "state/device_index.h"

namespace stowage::scheduler {
namespace {

// With fewer, each one that freed room could have helped is tried, so that its message is up to date.
constexpr size_t kManyBatches = 100;

std::vector<Taint> hard_taints_of(const Node& node) {
  std::vector<Taint> taints = node.taints;
  std::erase_if(taints, [](const Taint& taint) { return !taint.blocks_scheduling(); });
  return taints;
}

// Victims can then change what the pod's filters count.
bool counts_lower_priority(const CountedClasses& counted, const Pod& pod) {
  return std::ranges::any_of(counted, [&](const PodClassList* classes) {
    return std::ranges::any_of(*classes, [&](const PodClass* cls) { return cls->priority < pod.cls->priority; });
  });
}

}  // namespace

void QueueingHints::record_class(const PodClass& cls, absl::flat_hash_set<const PodClassList*>& lists) {
  for (const SelectedPods* set : cluster_.pod_index().sets_of(cls)) lists.insert(&set->classes);
  for (const ExistingAffinityTerm* term : cluster_.pod_index().terms_of(cls)) lists.insert(&term->classes);
  changes_.any = true;
}

void QueueingHints::record_freed(Symbol node_name) {
  if (!most_free_.empty()) most_free_.clear();
  if (!changes_.freed_nodes.insert(node_name).second) return;
  if (const NodeId node = cluster_.find_node(node_name)) freed_.push_back(node);
}

void QueueingHints::record(const PodChange& change) {
  const PodIndexedFields& before = change.before;
  const PodIndexedFields& after = change.after;
  const bool moved = before.occupied_node() != after.occupied_node() || before.cls != after.cls;
  // A pod that terminates keeps its resources. Only spreading stops counting it at once.
  if (before.occupied_node() && (moved || before.terminating != after.terminating)) {
    if (moved) record_freed(before.node_name);
    record_class(*before.cls, changes_.left);
  }
  if (after.occupied_node() && moved) record_class(*after.cls, changes_.came);
  if (!before.nominated_node.empty() && before.node_name.empty() &&
      (before.nominated_node != after.nominated_node || before.cls != after.cls || after.is_finished())) {
    record_freed(before.nominated_node);
    record_class(*before.cls, changes_.left);
  }
}

void QueueingHints::record(const NodeChange& change) {
  const Node* before = change.before;
  const Node& after = change.node;
  if (before == nullptr || before->unschedulable != after.unschedulable || before->meta.labels != after.meta.labels ||
      before->allocatable != after.allocatable || hard_taints_of(*before) != hard_taints_of(after)) {
    changes_.any = changes_.nodes = true;
    record_freed(after.meta.name);
    if (change.type == Change::kRemoved) changes_.node_removed = true;
    if (before != nullptr && before->meta.labels != after.meta.labels) changes_.node_labels = true;
  }
}

// Most of these changes concern one claim or one node, and a large cluster has many of them.
void QueueingHints::record_storage(const ObjectChange& change) {
  const PersistentVolume* volume = cluster_.get(change.as<PersistentVolume>());
  const PersistentVolumeClaim* claim = cluster_.get(change.as<PersistentVolumeClaim>());
  // One that has gone no longer counts toward a node's volume limit.
  const bool stays = change.type != Change::kRemoved;
  if (claim != nullptr && stays) {
    changes_.claims.emplace(claim->meta.ns, claim->meta.name);
  } else if (volume != nullptr && stays && !volume->claim_name.empty()) {
    changes_.claims.emplace(volume->claim_ns, volume->claim_name);
  } else if (const CsiNode* drivers = cluster_.get(change.as<CsiNode>())) {
    record_freed(drivers->meta.name);
  } else if (const VolumeAttachment* attachment = cluster_.get(change.as<VolumeAttachment>())) {
    record_freed(attachment->node_name);
  } else if (claim != nullptr || volume != nullptr || change.as<StorageClass>() || change.as<CsiDriver>() ||
             change.as<CsiStorageCapacity>()) {
    changes_.storage = true;
  } else {
    return;
  }
  changes_.any = true;
}

void QueueingHints::record(const ObjectChange& change) {
  record_storage(change);
  if (const uint64_t supply = cluster_.device_index().supply_generation();
      std::exchange(device_supply_, supply) != supply)
    changes_.any = changes_.devices = true;
  if (change.as<Namespace>() || change.as<Service>()) changes_.any = changes_.everything = true;
}

bool QueueingHints::apply(SchedulingQueue& queue) {
  freed_.clear();
  for (const Symbol name : changes_.freed_nodes) {
    if (const NodeId node = cluster_.find_node(name)) freed_.push_back(node);
  }
  most_free_.clear();
  ++applications_;
  const bool are_many = queue.unschedulable_batches() > kManyBatches;
  queue.retry_if([&](SchedulingQueue::Batch& batch) {
    const Pod& pod = cluster_[queue.first_of(batch)];
    if (may_help_beyond_room(batch, pod)) return true;
    if (changes_.freed_nodes.empty() || !may_have_room(batch, pod)) return false;
    if (!are_many || pod.cls->pod_group) return may_fit_freed_nodes(batch, pod);
    batch.woken_unchecked_in = last_unchecked_ = applications_;
    return true;
  });
  const Changes applied = std::exchange(changes_, {});
  return !applied.freed_nodes.empty() || !applied.claims.empty();
}

bool QueueingHints::is_worth_trying(SchedulingQueue::Batch& batch, const Pod& pod) {
  // It was checked as it woke, or a later `apply` has dropped changes that it would have to be checked against.
  if (std::exchange(batch.woken_unchecked_in, 0) != applications_) return true;
  return may_help_beyond_room(batch, pod) || (may_have_room(batch, pod) && may_fit_freed_nodes(batch, pod));
}

bool QueueingHints::may_help_beyond_room(const SchedulingQueue::Batch& batch, const Pod& pod) const {
  const SchedulingQueue::Failure& failure = batch.failure;
  const auto has_changed = [&](const Volume& volume) {
    const bool has_claim = volume.type == Volume::Type::kClaim || volume.type == Volume::Type::kEphemeral;
    return changes_.storage || (has_claim && changes_.claims.contains(std::pair(pod.ns(), claim_name(pod, volume))));
  };
  if (changes_.everything) return true;
  if ((changes_.storage || !changes_.claims.empty()) && std::ranges::any_of(pod.cls->volumes, has_changed)) return true;
  if (changes_.devices && (pod.spec().has_resource_claims() || !pod.cls->requests.resources.scalars.empty()))
    return true;
  // A node's labels decide where its pods count, and a spread is measured from the emptiest domain that has a node.
  if ((changes_.node_labels && failure.depends_on_other_nodes) || (changes_.node_removed && failure.has_hard_spread) ||
      (changes_.nodes && failure.has_unusual_spread)) {
    return true;
  }
  for (const PodClassList* classes : failure.counted) {
    if (changes_.left.contains(classes) || (failure.may_fit_when_pods_come && changes_.came.contains(classes))) {
      return true;
    }
  }
  return !changes_.freed_nodes.empty() &&
         (failure.has_exclusive_claim || changes_.freed_nodes.contains(pod.nominated_node));
}

FreeColumns::View QueueingHints::view_of(const SchedulingQueue::Batch& batch, const Pod& pod) const {
  const bool may_preempt = batch.failure.may_preempt && cluster_.has_pods_below(pod.cls->priority);
  return {may_preempt ? FreeColumns::Counting::kAllButLowerPriority : FreeColumns::Counting::kAllPods,
          pod.cls->priority};
}

bool QueueingHints::may_have_room(const SchedulingQueue::Batch& batch, const Pod& pod) {
  const FreeColumns::View view = view_of(batch, pod);
  return std::ranges::all_of(batch.failure.wanted, [&](const Resources::Scalar& wanted) {
    return most_free(view, wanted.name) >= wanted.amount;
  });
}

// It errs toward yes: the scheduling cycle has the last word.
bool QueueingHints::may_fit_freed_nodes(const SchedulingQueue::Batch& batch, const Pod& pod) {
  const SchedulingQueue::Failure& failure = batch.failure;
  const FreeColumns::View view = view_of(batch, pod);
  const bool may_preempt = view.counting == FreeColumns::Counting::kAllButLowerPriority;
  absl::InlinedVector<std::pair<std::span<const int64_t>, int64_t>, 4> columns;
  for (const auto& [name, amount] : failure.wanted) columns.emplace_back(free_.get(view, name), amount);

  const auto has_room = [&](NodeId node) {
    return std::ranges::all_of(columns,
                               [&](const auto& column) { return column.first[node.index] >= column.second; }) &&
           cluster_.nodes().contains(node);
  };
  const auto first = std::ranges::find_if(freed_, has_room);
  if (first == freed_.end()) {
    if (std::exchange(most_free_generation_, cluster_.placement_generation()) != cluster_.placement_generation())
      most_free_.clear();
    return false;
  }
  const FilterPlugins filters(cluster_, profiles_.of(pod.spec().scheduler_name), pod);
  // A term that is new since the failure may refuse the node, and the batch has to learn to watch its pods.
  if (filters.counted_classes() != failure.counted) return true;
  if (!filters.prefilter_status().empty()) return false;
  const bool victims_count = may_preempt && counts_lower_priority(failure.counted, pod);
  // Beyond this many nodes, a scheduling cycle is quicker than running the filters here.
  int64_t checks_left = 16 + std::ssize(cluster_.nodes()) / 64;
  return std::any_of(first, freed_.end(), [&](NodeId node) {
    if (!has_room(node) || (!victims_count && filters.check_topology(node.index) != FilterStatus::kNone)) return false;
    if (checks_left-- == 0) return true;
    if (!may_preempt) return filters.fits(node);
    return filters.check_static(cluster_[node]) == FilterStatus::kNone &&
           filters.check_local_by_node(node) == FilterStatus::kNone;
  });
}

int64_t QueueingHints::most_free(FreeColumns::View view, Symbol resource) {
  const auto [most, is_new] = most_free_.try_emplace(std::tuple(view.counting, view.priority, resource), 0);
  if (is_new) {
    const std::span<const int64_t> free = free_.get(view, resource);
    for (const NodeId node : freed_) most->second = std::max(most->second, free[node.index]);
  }
  return most->second;
}

}  // namespace stowage::scheduler
