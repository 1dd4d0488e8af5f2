#include "controllers/controller_manager.h"

#include "base/checkpoint.h"
#include "controllers/attach_detach.h"
#include "controllers/controller_ref_manager.h"
#include "controllers/disruption_controller.h"
#include "controllers/gangs/kueue.h"
#include "controllers/gangs/volcano_enqueuer.h"
#include "controllers/garbage_collector.h"
#include "controllers/hpa/hpa_controller.h"
#include "controllers/keda/keda_controller.h"
#include "controllers/kubelets.h"
#include "controllers/node_drainer.h"
#include "controllers/node_lifecycle.h"
#include "controllers/pod_deletion.h"
#include "controllers/pod_resizer.h"
#include "controllers/pod_topology_labels.h"
#include "controllers/resource_claim_controller.h"
#include "controllers/taint_eviction.h"
#include "controllers/volumes.h"
#include "controllers/vpa/vpa_controller.h"
#include "controllers/workload_controllers.h"

namespace stowage::controllers {

struct ControllerManager::Controllers final : ClusterObserver {
  Controllers(Cluster& observed, uint64_t seed)
      : ClusterObserver(observed),
        cluster(observed),
        context(observed, seed, WorkloadQueue::Purpose::kSync),
        hpa(observed),
        keda(observed, context.quotas),
        collector(observed),
        ref_manager(observed),
        nodes(observed),
        kubelets(observed, context.factory),
        topology_labels(observed),
        resizer(observed),
        attachments(observed),
        taints(observed, context.factory),
        workloads(context),
        kueue(observed),
        volcano(observed),
        volumes(observed, seed, &context.quotas),
        claims(observed),
        budgets(observed),
        drains(observed, budgets),
        vpa(observed, budgets) {}

  // The order of a round: HPAs and KEDA, which read the past; then those that remove pods; then those that make pods;
  // then those that read the result.
  template <class Visit>
  void for_each(Visit&& visit) {
    const auto all = [&](auto&... controller) { (visit(controller), ...); };
    all(hpa, keda, collector, ref_manager, nodes, kubelets, topology_labels, resizer, attachments, taints,
        context.quotas, context.factory, workloads, kueue, volcano, volumes, claims, budgets, drains, vpa);
  }

  void on_pod(const PodChange& change) override {
    const PodIndexedFields& before = change.before;
    const PodIndexedFields& after = change.after;
    // The scheduler's changes to a pod that is not bound concern no controller.
    const bool is_schedulers_own = !before.is_bound() && !after.is_bound() && before.cls == after.cls &&
                                   before.owner == after.owner && before.phase == after.phase &&
                                   before.terminating == after.terminating;
    if (!is_schedulers_own) for_each([&](auto& controller) { controller.on_pod(change); });
  }
  void on_node(const NodeChange& change) override {
    for_each([&](auto& controller) { controller.on_node(change); });
  }
  void on_object(const ObjectChange& change) override {
    for_each([&](auto& controller) { controller.on_object(change); });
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
  WorkloadContext context;
  HpaController hpa;
  KedaController keda;
  GarbageCollector collector;
  ControllerRefManager ref_manager;
  NodeLifecycleController nodes;
  Kubelets kubelets;
  PodTopologyLabels topology_labels;
  PodResizer resizer;
  AttachDetachController attachments;
  TaintEvictionController taints;
  WorkloadControllers workloads;
  KueueController kueue;
  VolcanoEnqueuer volcano;
  PersistentVolumeController volumes;
  ResourceClaimController claims;
  DisruptionController budgets;
  NodeDrainer drains;
  VpaController vpa;
};

ControllerManager::ControllerManager(Cluster& cluster, uint64_t seed)
    : controllers_(std::make_unique<Controllers>(cluster, seed)) {}
ControllerManager::~ControllerManager() = default;

Requeue ControllerManager::requeue() const {
  Requeue next;
  controllers_->for_each([&](const auto& controller) { next.include(controller.requeue()); });
  return next;
}

void ControllerManager::reconcile() {
  const Instant now = controllers_->cluster.now();
  for (bool has_worked = true; std::exchange(has_worked, false);) {
    controllers_->for_each([&](auto& controller) {
      if (controller.requeue().soonest() > now) return;
      checkpoint();
      controller.reconcile();
      has_worked = true;
    });
  }
}

void ControllerManager::set_unread_until(Instant time) { controllers_->hpa.set_unread_until(time); }

ActionResult ControllerManager::delete_pod(PodId pod, std::optional<Duration> grace) {
  if (controllers_->cluster.get(pod) == nullptr) return ActionResult::kGone;
  controllers::delete_pod(controllers_->cluster, pod, grace);
  return ActionResult::kDone;
}

ActionResult ControllerManager::preempt(PodId victim) {
  if (controllers_->cluster.get(victim) == nullptr) return ActionResult::kGone;
  controllers_->cluster.update(victim, [](Pod& pod) { pod.preempted = true; });
  return delete_pod(victim);
}

ActionResult ControllerManager::evict(PodId pod, std::optional<Duration> grace) {
  return controllers_->cluster.get(pod) == nullptr ? ActionResult::kGone : controllers_->budgets.evict(pod, grace);
}

std::string ControllerManager::eviction_refusal(PodId pod) { return controllers_->budgets.eviction_refusal(pod); }
std::string ControllerManager::quota_refusal(const PodClass& cls) { return controllers_->context.quotas.refusal(cls); }
std::string ControllerManager::quota_refusal(const ObjectUsage& usage) {
  return controllers_->context.quotas.refusal(usage);
}

ActionResult ControllerManager::confirm_binding(const action::Bind& bind) {
  Cluster& cluster = controllers_->cluster;
  const Pod* pod = cluster.get(bind.pod);
  if (pod == nullptr) return ActionResult::kGone;
  if (!cluster.nodes().contains(bind.node) || pod->is_bound() || (pod->has_node() && pod->node != bind.node)) {
    return ActionResult::kConflict;
  }
  // The scheduler has checked an assumed pod, so a running kubelet takes it unseen.
  const bool is_taken = pod->assumed && controllers_->kubelets.is_running(bind.node);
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

ActionResult ControllerManager::bind_claim(const action::BindClaim& bind) {
  return controllers_->volumes.bind_claim(bind);
}

void ControllerManager::delete_workload(WorkloadId workload) {
  controllers_->cluster.remove(workload);
  controllers_->collector.reconcile();
}

void ControllerManager::delete_namespace(Symbol name) {
  if (const auto id = controllers_->cluster.find<Namespace>({}, name)) controllers_->cluster.remove(id);
  controllers_->collector.reconcile();
}

ActionResult ControllerManager::scale(WorkloadId workload, int replicas) {
  const Workload& row = controllers_->cluster[workload];
  if (!is_scalable(row) || replicas < 0) return ActionResult::kRefused;
  if (row.replicas != replicas) set_replicas(controllers_->cluster, workload, replicas);
  return ActionResult::kDone;
}

ActionResult ControllerManager::rollout_undo(WorkloadId workload) {
  std::optional<PodTemplate> previous = controllers_->workloads.previous_template(workload);
  return previous ? controllers_->set_template(workload, std::move(*previous)) : ActionResult::kRefused;
}

ActionResult ControllerManager::rollout_restart(WorkloadId workload) {
  const Workload& row = controllers_->cluster[workload];
  const bool has_rollouts = row.kind == WorkloadKind::kDeployment || row.kind == WorkloadKind::kStatefulSet ||
                            row.kind == WorkloadKind::kDaemonSet;
  if (!has_rollouts || !is_managed(row)) return ActionResult::kRefused;
  PodTemplate pod = row.pod;
  pod.annotations.set(Symbol("kubectl.kubernetes.io/restartedAt"), Symbol(format_instant(controllers_->cluster.now())));
  return controllers_->set_template(workload, std::move(pod));
}

ActionResult ControllerManager::rollout_promote(WorkloadId workload) {
  return promote_rollout(controllers_->cluster, workload) ? ActionResult::kDone : ActionResult::kRefused;
}

void ControllerManager::cordon(NodeId node) { controllers_->set_unschedulable(node, true); }
void ControllerManager::uncordon(NodeId node) { controllers_->set_unschedulable(node, false); }

void ControllerManager::drain(NodeId node) {
  cordon(node);
  controllers_->drains.begin(node);
}

void ControllerManager::stop_node(NodeId node) { stop_node_since(node, controllers_->cluster.now()); }

void ControllerManager::stop_node_since(NodeId node, Instant since) {
  controllers_->kubelets.stop(node);
  controllers_->nodes.kubelet_stopped(node, since);
}

const std::map<NodeId, Instant>& ControllerManager::stopped_nodes() const { return controllers_->nodes.silent_since(); }
std::vector<NodeId> ControllerManager::draining_nodes() const { return controllers_->drains.nodes(); }

void ControllerManager::start_node(NodeId node) {
  controllers_->kubelets.start(node);
  controllers_->nodes.kubelet_started(node);
}

void ControllerManager::delete_machine(NodeId node) {
  controllers_->nodes.record_lost_machine(node);
  controllers_->collector.clear_node(controllers_->cluster[node].meta.name);
  if (const auto drivers = controllers_->cluster.find<CsiNode>({}, controllers_->cluster[node].meta.name))
    controllers_->cluster.remove(drivers);
  controllers_->cluster.remove(node);
  controllers_->collector.reconcile();
}

std::vector<BlockedWork> ControllerManager::blocked_work() const {
  std::vector<BlockedWork> found;
  controllers_->for_each([&](const auto& controller) { controller.list_blocked_work(found); });
  return found;
}

}  // namespace stowage::controllers
