#include "controllers/controller_manager.h"

#include "controllers/controller_ref_manager.h"
#include "controllers/disruption_controller.h"
#include "controllers/drains.h"
#include "controllers/garbage_collector.h"
#include "controllers/hpa/pod_autoscalers.h"
#include "controllers/kubelets.h"
#include "controllers/node_lifecycle.h"
#include "controllers/pod_deletion.h"
#include "controllers/taint_eviction.h"
#include "controllers/volumes.h"
#include "controllers/vpa/vertical_autoscalers.h"
#include "controllers/workload_controllers.h"

namespace stowage::controllers {

struct ControllerManager::Parts final : ClusterObserver {
  Parts(Cluster& observed, uint64_t seed)
      : ClusterObserver(observed),
        cluster(observed),
        context(observed, seed),
        autoscalers(observed),
        collector(observed),
        adoption(observed),
        nodes(observed),
        kubelets(observed, context.factory),
        taints(observed, context.factory),
        controllers(context),
        volumes(observed, seed),
        budgets(observed),
        drains(observed, budgets),
        vertical(observed, budgets) {}

  // In the order in which they run: what looks at the past, then what takes pods away, then what makes them, then what
  // reads the result.
  template <class Visit>
  void for_each(Visit&& visit) {
    const auto all = [&](auto&... parts) { (visit(parts), ...); };
    all(autoscalers, collector, adoption, nodes, kubelets, taints, context.quotas, context.factory, controllers,
        volumes, budgets, drains, vertical);
  }

  void on_pod(const PodChange& change) override {
    const PodIndexedFields& before = change.before;
    const PodIndexedFields& after = change.after;
    // What the scheduler does to a pod before it is bound concerns no controller.
    const bool is_schedulers_own = !before.is_bound() && !after.is_bound() && before.cls == after.cls &&
                                   before.owner == after.owner && before.phase == after.phase &&
                                   before.terminating == after.terminating;
    if (!is_schedulers_own) for_each([&](auto& part) { part.on_pod(change); });
  }
  void on_node(const NodeChange& change) override {
    for_each([&](auto& part) { part.on_node(change); });
  }
  void on_object(const ObjectChange& change) override {
    for_each([&](auto& part) { part.on_object(change); });
  }

  ActionResult set_template(WorkloadId id, PodTemplate pod) {
    if (cluster[id].update.paused) return ActionResult::kRefused;
    cluster.update(id, [&](Workload& workload) {
      workload.pod = std::move(pod);
      ++workload.meta.generation;
    });
    return ActionResult::kDone;
  }

  void set_unschedulable(NodeId node, bool unschedulable) {
    if (cluster[node].unschedulable == unschedulable) return;
    cluster.update(node, [&](Node& row) { row.unschedulable = unschedulable; });
  }

  Cluster& cluster;
  Context context;
  PodAutoscalers autoscalers;
  GarbageCollector collector;
  ControllerRefManager adoption;
  NodeLifecycle nodes;
  Kubelets kubelets;
  TaintEviction taints;
  WorkloadControllers controllers;
  Volumes volumes;
  DisruptionController budgets;
  Drains drains;
  VerticalAutoscalers vertical;
};

ControllerManager::ControllerManager(Cluster& cluster, uint64_t seed)
    : parts_(std::make_unique<Parts>(cluster, seed)) {}
ControllerManager::~ControllerManager() = default;

Requeue ControllerManager::requeue() const {
  Requeue next;
  parts_->for_each([&](const auto& part) { next.include(part.requeue()); });
  return next;
}

void ControllerManager::reconcile() {
  const Instant now = parts_->cluster.now();
  for (bool has_worked = true; std::exchange(has_worked, false);) {
    parts_->for_each([&](auto& part) {
      if (part.requeue().soonest() > now) return;
      part.reconcile();
      has_worked = true;
    });
  }
}

ActionResult ControllerManager::delete_pod(PodId pod, std::optional<Duration> grace) {
  if (parts_->cluster.get(pod) == nullptr) return ActionResult::kGone;
  controllers::delete_pod(parts_->cluster, pod, grace);
  return ActionResult::kDone;
}

ActionResult ControllerManager::preempt(PodId victim) {
  if (parts_->cluster.get(victim) == nullptr) return ActionResult::kGone;
  parts_->cluster.update(victim, [](Pod& pod) { pod.preempted = true; });
  return delete_pod(victim);
}

ActionResult ControllerManager::evict(PodId pod, std::optional<Duration> grace) {
  return parts_->cluster.get(pod) == nullptr ? ActionResult::kGone : parts_->budgets.evict(pod, grace);
}

std::string ControllerManager::eviction_refusal(PodId pod) { return parts_->budgets.eviction_refusal(pod); }
std::string ControllerManager::quota_refusal(const PodClass& cls) { return parts_->context.quotas.refusal(cls); }

ActionResult ControllerManager::confirm_binding(const action::Bind& bind) {
  Cluster& cluster = parts_->cluster;
  const Pod* pod = cluster.get(bind.pod);
  if (pod == nullptr) return ActionResult::kGone;
  if (!cluster.nodes().contains(bind.node) || pod->is_bound() || (pod->has_node() && pod->node != bind.node)) {
    return ActionResult::kConflict;
  }
  // The scheduler has checked an assumed pod, so a running kubelet takes it unseen.
  const bool is_taken = pod->assumed && parts_->kubelets.is_running(bind.node);
  cluster.update(bind.pod, [&](Pod& row) {
    if (!row.has_node()) row.node_name = cluster[bind.node].meta.name;
    row.assumed = false;
    row.nominated_node = {};
    row.status_reason = nullptr;
    row.restriction = nullptr;
    row.scheduled = cluster.now();
    row.started = is_taken ? cluster.now() : kNever;
  });
  return ActionResult::kDone;
}

ActionResult ControllerManager::bind_claim(const action::BindClaim& bind) { return parts_->volumes.bind_claim(bind); }

void ControllerManager::delete_workload(WorkloadId workload) {
  parts_->cluster.remove(workload);
  parts_->collector.reconcile();
}

void ControllerManager::delete_namespace(Symbol name) {
  if (const auto id = parts_->cluster.find<Namespace>({}, name.view())) parts_->cluster.remove(id);
  parts_->collector.reconcile();
}

ActionResult ControllerManager::scale(WorkloadId workload, int replicas) {
  const Workload& row = parts_->cluster[workload];
  if (!has_replicas(row.kind) || !is_managed(row) || replicas < 0) return ActionResult::kRefused;
  if (row.replicas != replicas) set_replicas(parts_->cluster, workload, replicas);
  return ActionResult::kDone;
}

ActionResult ControllerManager::rollout_undo(WorkloadId workload) {
  std::optional<PodTemplate> previous = parts_->controllers.previous_template(workload);
  return previous ? parts_->set_template(workload, std::move(*previous)) : ActionResult::kRefused;
}

ActionResult ControllerManager::rollout_restart(WorkloadId workload) {
  const Workload& row = parts_->cluster[workload];
  const bool has_rollouts = row.kind == WorkloadKind::kDeployment || row.kind == WorkloadKind::kStatefulSet ||
                            row.kind == WorkloadKind::kDaemonSet;
  if (!has_rollouts || !is_managed(row)) return ActionResult::kRefused;
  PodTemplate pod = row.pod;
  pod.annotations.set(Symbol("kubectl.kubernetes.io/restartedAt"), Symbol(format_instant(parts_->cluster.now())));
  return parts_->set_template(workload, std::move(pod));
}

void ControllerManager::cordon(NodeId node) { parts_->set_unschedulable(node, true); }
void ControllerManager::uncordon(NodeId node) { parts_->set_unschedulable(node, false); }

void ControllerManager::drain(NodeId node) {
  cordon(node);
  parts_->drains.begin(node);
}

void ControllerManager::stop_node(NodeId node) { stop_node_since(node, parts_->cluster.now()); }

void ControllerManager::stop_node_since(NodeId node, Instant since) {
  parts_->kubelets.stop(node);
  parts_->nodes.kubelet_stopped(node, since);
}

const std::map<NodeId, Instant>& ControllerManager::stopped_nodes() const { return parts_->nodes.silent_since(); }
std::vector<NodeId> ControllerManager::draining_nodes() const { return parts_->drains.nodes(); }

void ControllerManager::start_node(NodeId node) {
  parts_->kubelets.start(node);
  parts_->nodes.kubelet_started(node);
}

void ControllerManager::delete_machine(NodeId node) {
  parts_->nodes.announce_lost_machine(node);
  parts_->collector.clear_node(parts_->cluster[node].meta.name);
  if (const auto drivers = parts_->cluster.find<CsiNode>({}, parts_->cluster[node].meta.name.view()))
    parts_->cluster.remove(drivers);
  parts_->cluster.remove(node);
  parts_->collector.reconcile();
}

std::vector<BlockedWork> ControllerManager::blocked_work() const {
  std::vector<BlockedWork> found;
  parts_->for_each([&](const auto& part) { part.report(found); });
  return found;
}

}  // namespace stowage::controllers
