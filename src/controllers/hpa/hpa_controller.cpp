#include "controllers/hpa/hpa_controller.h"

#include <absl/algorithm/container.h>

namespace stowage::controllers {
namespace {

bool follows_clock(const Cluster& cluster, const HorizontalPodAutoscaler& hpa) {
  const auto* object = cluster.get<ScaledObject>(hpa.meta.ns, hpa.scaled_object);
  return object != nullptr &&
         absl::c_any_of(object->scaling.triggers, [](const KedaTrigger& one) { return one.start != nullptr; });
}

}  // namespace

Instant HpaController::State::sync_from(Instant time) const {
  if (time == kNever) return kNever;
  const int64_t periods = (time - last_sync + kHpaSyncPeriod - 1ms) / kHpaSyncPeriod;
  return last_sync + std::max<int64_t>(periods, 1) * kHpaSyncPeriod;
}

HpaController::HpaController(Cluster& cluster) : cluster_(cluster) {
  for (const HpaId id : cluster.all<HorizontalPodAutoscaler>().ids()) add(id, true);
}

void HpaController::add(HpaId id, bool is_loaded) {
  const HorizontalPodAutoscaler& hpa = cluster_[id];
  State& state = states_[id];
  state.last_sync = cluster_.now();
  state.memory.loaded_status = hpa.status;
  watch(hpa.meta.ns, hpa.target.name, id);

  const WorkloadId target = scale_target(cluster_, hpa);
  const int replicas = target ? cluster_[target].replicas : 0;
  const bool is_in_range = replicas == 0 || (hpa.min_replicas <= replicas && replicas <= hpa.max_replicas);
  const bool has_run = !hpa.meta.uid.empty() || !hpa.status.conditions.empty();
  if (is_loaded && has_run && is_in_range && !(target && cluster_[target].usage) && !follows_clock(cluster_, hpa)) {
    state.trusted_at = replicas;
    select_pods(id, state, target);
  }
  wake(id);
}

void HpaController::wake(HpaId id) {
  const auto found = states_.find(id);
  if (found == states_.end() || found->second.trusted_at || id == syncing_) return;
  State& state = found->second;
  const Instant due = state.sync_from(cluster_.now() + 1ms);
  if (state.next.work <= due) return;
  state.next.work = due;
  queue_.mark(id);
}

void HpaController::wake_selectors_of(const PodClass& cls) {
  for (const SelectedPods* set : cluster_.pod_index().sets_of(cls)) {
    const auto found = by_pods_.find(set);
    if (found == by_pods_.end()) continue;
    for (const HpaId id : found->second) wake(id);
  }
}

void HpaController::watch(Symbol ns, Symbol workload, HpaId id) {
  std::vector<HpaId>& watchers = by_workload_[std::pair{ns, workload}];
  if (!absl::c_linear_search(watchers, id)) watchers.push_back(id);
}

void HpaController::pod_changed(const PodChange& change) {
  const PodIndexedFields& before = change.before;
  const PodIndexedFields& after = change.after;
  if (after.ready || after.cls == nullptr) {
    once_ready_.erase(change.id);
  } else if (before.ready && change.pod.started <= cluster_.now() - kInitialReadinessDelay) {
    once_ready_.insert(change.id);
  }
  const bool is_same = before.cls == after.cls && before.owner == after.owner && before.phase == after.phase &&
                       before.ready == after.ready && before.terminating == after.terminating;
  if (is_same) return;
  if (before.cls != nullptr) wake_selectors_of(*before.cls);
  if (after.cls != nullptr && after.cls != before.cls) wake_selectors_of(*after.cls);
}

void HpaController::on_node(const NodeChange& change) {
  // The pods of a node that is not ready have no metrics.
  const bool was_ready = change.before == nullptr || change.before->is_ready();
  if (was_ready == change.node.is_ready()) return;
  for (const auto& entry : states_) wake(entry.first);
}

void HpaController::on_object(const ObjectChange& change) {
  if (const WorkloadId workload = change.as<Workload>(); workload && !states_.empty()) {
    workload_changed(change.type, cluster_[workload]);
  }
  if (const ScaledObjectId object = change.as<ScaledObject>()) triggers_changed(cluster_[object]);
  const HpaId id = change.as<HorizontalPodAutoscaler>();
  if (!id || id == syncing_) return;
  if (change.type == Change::kAdded) return add(id, false);
  if (change.type == Change::kRemoved) {
    select_pods(id, states_[id], {});
    states_.erase(id);
    return queue_.mark(id);
  }
  states_[id].trusted_at.reset();
  watch(cluster_[id].meta.ns, cluster_[id].target.name, id);
  wake(id);
}

// A trigger's name and its window are no part of the HPA.
void HpaController::triggers_changed(const ScaledObject& object) {
  const auto watchers = by_workload_.find(std::pair{object.meta.ns, object.target.name});
  if (watchers == by_workload_.end()) return;
  for (const HpaId id : watchers->second) {
    const auto found = states_.find(id);
    if (found != states_.end() && follows_clock(cluster_, cluster_[id])) found->second.trusted_at.reset();
    wake(id);
  }
}

void HpaController::workload_changed(Change type, const Workload& workload) {
  const auto watchers = by_workload_.find(std::pair{workload.meta.ns, workload.meta.name});
  if (watchers == by_workload_.end()) return;
  for (const HpaId id : watchers->second) {
    const auto found = states_.find(id);
    if (found == states_.end()) continue;
    std::optional<int>& trusted_at = found->second.trusted_at;
    const bool is_news = type != Change::kUpdated || workload.usage || workload.replicas != trusted_at;
    if (is_news && cluster_[id].target.kind == workload.kind_name()) trusted_at.reset();
    wake(id);
  }
}

void HpaController::select_pods(HpaId id, State& state, WorkloadId target) {
  const SelectedPods* pods = nullptr;
  if (const Workload* workload = cluster_.get(target)) {
    pods = &cluster_.pod_index().select(workload->meta.ns, workload->selector);
  }
  if (pods == state.pods) return;
  // Those that share these pods become ambiguous, or cease to be.
  const auto wake_overlapping = [&](const SelectedPods& set) {
    for (const PodClass* cls : set.classes) wake_selectors_of(*cls);
  };
  if (state.pods != nullptr) {
    std::erase(by_pods_[state.pods], id);
    wake_overlapping(*state.pods);
  }
  state.pods = pods;
  if (pods == nullptr) return;
  wake_overlapping(*pods);
  by_pods_[pods].push_back(id);
}

std::vector<std::string> HpaController::controllers_of(const SelectedPods& pods) const {
  std::set<HpaId> ids;
  for (const PodClass* cls : pods.classes) {
    if (cluster_.pod_index().pods_of(*cls).empty()) continue;
    for (const SelectedPods* set : cluster_.pod_index().sets_of(*cls)) {
      const auto found = by_pods_.find(set);
      if (found != by_pods_.end()) ids.insert(found->second.begin(), found->second.end());
    }
  }
  std::vector<std::string> names;
  if (ids.size() < 2) return names;
  names.reserve(ids.size());
  for (const HpaId id : ids) names.push_back(cluster_[id].meta.key());
  absl::c_sort(names);
  return names;
}

void HpaController::reconcile() {
  queue_.run(cluster_.now(), [&](HpaId id) {
    const auto found = states_.find(id);
    if (found == states_.end()) return Requeue{};
    if (found->second.next.soonest() <= cluster_.now()) sync(id, found->second);
    return found->second.next;
  });
}

void HpaController::sync(HpaId id, State& state) {
  const Instant last_skipped = cluster_.now() - kHpaSyncPeriod;
  if (state.memory.has_recommended && last_skipped > state.last_sync) state.memory.history.repeat_until(last_skipped);
  state.last_sync = cluster_.now();

  syncing_ = id;
  HpaContext context{
      .target = scale_target(cluster_, cluster_[id]), .once_ready = once_ready_, .unread_until = unread_until_};
  select_pods(id, state, context.target);
  context.pods = state.pods;
  if (state.pods != nullptr) context.controllers = controllers_of(*state.pods);
  const HpaSyncResult result = sync_hpa(cluster_, id, context, state.memory);
  syncing_ = {};

  for (const WorkloadId owner : result.measured_owners) watch(cluster_[owner].meta.ns, cluster_[owner].meta.name, id);
  state.next = {state.sync_from(result.steady_until.work), state.sync_from(result.steady_until.periodic)};
}

}  // namespace stowage::controllers
