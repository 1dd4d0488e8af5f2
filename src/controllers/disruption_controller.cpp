#include "controllers/disruption_controller.h"

#include <algorithm>

#include "base/format.h"
#include "controllers/pod_deletion.h"

namespace stowage::controllers {
namespace {

// The replicas that the pods' owners ask for. Nothing when one of them is missing or has no scale.
std::optional<int> expected_scale(const Cluster& cluster, const std::vector<PodId>& pods) {
  std::set<WorkloadId> owners;
  WorkloadId last;
  for (const PodId pod : pods) {
    const WorkloadId id = cluster[pod].owner;
    if (!id || id == std::exchange(last, id)) continue;
    const Workload* owner = cluster.get(id);
    // The pods of a deleted owner are on their way out.
    if (owner == nullptr) continue;
    if (owner->owner_state == OwnerState::kMissing) return std::nullopt;
    if (owner->kind == WorkloadKind::kDaemonSet || owner->kind == WorkloadKind::kJob) return std::nullopt;
    const Workload* parent = cluster.get(owner->owner);
    const bool has_deployment =
        parent != nullptr && parent->kind == WorkloadKind::kDeployment && parent->owner_state == OwnerState::kPresent;
    owners.insert(has_deployment ? owner->owner : id);
  }
  int64_t total = 0;
  for (const WorkloadId owner : owners) total += cluster[owner].replicas;
  return static_cast<int>(std::min<int64_t>(total, std::numeric_limits<int>::max()));
}

}  // namespace

PodDisruptionBudget::Status budget_status(const Cluster& cluster, const PodDisruptionBudget& budget) {
  const std::vector<PodId> pods =
      budget.selector ? cluster.select_pods(budget.meta.ns, *budget.selector) : std::vector<PodId>{};
  PodDisruptionBudget::Status status;
  if (budget.max_unavailable || (budget.min_available && budget.min_available->percent)) {
    const std::optional<int> scale = expected_scale(cluster, pods);
    if (!scale) return status;
    status.expected_pods = *scale;
    status.desired_healthy = budget.max_unavailable ? std::max(0, *scale - budget.max_unavailable->rounded_up(*scale))
                                                    : budget.min_available->rounded_up(*scale);
  } else if (budget.min_available) {
    status.expected_pods = static_cast<int>(pods.size());
    status.desired_healthy = budget.min_available->value;
  }
  for (const PodId id : pods) {
    if (const Pod& pod = cluster[id]; pod.is_ready() && !pod.is_terminating()) ++status.current_healthy;
  }
  if (status.expected_pods > 0)
    status.disruptions_allowed = std::max(0, status.current_healthy - status.desired_healthy);
  return status;
}

DisruptionController::DisruptionController(Cluster& cluster) : cluster_(cluster) {
  cluster.all<Workload>().for_each([&](WorkloadId id, const Workload& row) { at_slot(replicas_, id) = row.replicas; });
  cluster.all<PodDisruptionBudget>().for_each([&](PdbId id, const PodDisruptionBudget& budget) {
    if (!budget.status) on_object({Change::kAdded, id});
  });
}

void DisruptionController::pod_changed(const PodChange& change) {
  const PodIndexedFields& before = change.before;
  const PodIndexedFields& after = change.after;
  const bool is_same = before.cls == after.cls && before.owner == after.owner && before.ready == after.ready &&
                       before.terminating == after.terminating;
  if (is_same) return;
  if (before.cls != nullptr) mark_budgets_of(*before.cls);
  if (after.cls != nullptr && after.cls != before.cls) mark_budgets_of(*after.cls);
}

void DisruptionController::on_object(const ObjectChange& change) {
  if (const PdbId budget = change.as<PodDisruptionBudget>(); budget && !is_own_change_) {
    queue_.mark(budget);
    stale_.insert(budget);
  }
  const WorkloadId id = change.as<Workload>();
  if (!id || std::exchange(at_slot(replicas_, id), cluster_[id].replicas) == cluster_[id].replicas) return;
  if (cluster_.all<PodDisruptionBudget>().empty()) return;
  mark_budgets_of(id);
  for (const WorkloadId child : cluster_.workloads_of(id)) mark_budgets_of(child);
}

void DisruptionController::mark_budgets_of(const PodClass& cls) {
  for (const PdbId budget : cluster_.budgets_of(cls)) {
    queue_.mark(budget);
    if (!is_own_change_) stale_.insert(budget);
  }
}

void DisruptionController::mark_budgets_of(WorkloadId workload) {
  const std::span<const PodId> pods = cluster_.pods_of(workload);
  if (!pods.empty()) mark_budgets_of(*cluster_[pods.front()].cls);
}

void DisruptionController::reconcile() {
  queue_.run(cluster_.now(), [&](PdbId id) {
    refresh(id);
    return Requeue{};
  });
}

void DisruptionController::refresh(PdbId id) {
  stale_.erase(id);
  if (const PodDisruptionBudget* budget = cluster_.get(id)) write(id, budget_status(cluster_, *budget));
}

void DisruptionController::write(PdbId id, const PodDisruptionBudget::Status& status) {
  if (cluster_[id].status == status) return;
  is_own_change_ = true;
  cluster_.update(id, [&](PodDisruptionBudget& budget) { budget.status = status; });
  is_own_change_ = false;
}

DisruptionController::EvictionCheck DisruptionController::check_eviction(const Pod& pod) {
  if (pod.phase != PodPhase::kRunning || pod.is_terminating()) return {};
  const std::span<const PdbId> budgets = cluster_.budgets_of(*pod.cls);
  if (budgets.empty()) return {};
  if (budgets.size() > 1) {
    return {"This pod has more than one PodDisruptionBudget, which the eviction subresource does not support."};
  }
  const PdbId id = budgets.front();
  if (stale_.contains(id)) refresh(id);
  const PodDisruptionBudget& budget = cluster_[id];
  const PodDisruptionBudget::Status status = budget.status.value_or(PodDisruptionBudget::Status{});
  const bool is_met = status.desired_healthy > 0 && status.current_healthy >= status.desired_healthy;
  if (!pod.is_ready() && (budget.always_allow_unhealthy || is_met)) return {};
  if (status.disruptions_allowed > 0) return {.charged = id};
  return {
      fmt::format("Cannot evict pod as it would violate the pod's disruption budget. The disruption budget {} "
                  "needs {} healthy pods and has {} currently",
                  budget.meta.name, status.desired_healthy, status.current_healthy)};
}

std::string DisruptionController::eviction_refusal(PodId id) { return check_eviction(cluster_[id]).refusal; }

ActionResult DisruptionController::evict(PodId id, std::optional<Duration> grace) {
  const EvictionCheck check = check_eviction(cluster_[id]);
  if (!check.refusal.empty()) return ActionResult::kRefused;
  if (check.charged && !cluster_[id].mirror) {
    PodDisruptionBudget::Status status = cluster_[check.charged].status.value_or(PodDisruptionBudget::Status{});
    --status.disruptions_allowed;
    status.current_healthy -= cluster_[id].is_ready() ? 1 : 0;
    write(check.charged, status);
  }
  is_own_change_ = true;
  evict_pod(cluster_, id, grace);
  is_own_change_ = false;
  return ActionResult::kDone;
}

}  // namespace stowage::controllers
