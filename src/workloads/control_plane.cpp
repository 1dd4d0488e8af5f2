#include "workloads/control_plane.h"

#include "workloads/adoption.h"
#include "workloads/budgets.h"
#include "workloads/drains.h"
#include "workloads/garbage_collector.h"
#include "workloads/hpa/pod_autoscalers.h"
#include "workloads/kubelets.h"
#include "workloads/node_lifecycle.h"
#include "workloads/pod_deletion.h"
#include "workloads/taint_eviction.h"
#include "workloads/volumes.h"
#include "workloads/vpa/vertical_autoscalers.h"
#include "workloads/workload_controllers.h"

namespace stowage {

struct ControlPlane::Parts final : ClusterObserver {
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
    const PodFacts& before = change.before;
    const PodFacts& after = change.after;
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

  Outcome set_template(WorkloadId id, PodTemplate pod) {
    if (cluster[id].update.paused) return Outcome::kRefused;
    cluster.update(id, [&](Workload& workload) {
      workload.pod = std::move(pod);
      ++workload.meta.generation;
    });
    return Outcome::kDone;
  }

  void set_unschedulable(NodeId node, bool unschedulable) {
    if (cluster[node].unschedulable == unschedulable) return;
    cluster.update(node, [&](Node& row) { row.unschedulable = unschedulable; });
  }

  Cluster& cluster;
  workloads::Context context;
  workloads::PodAutoscalers autoscalers;
  workloads::GarbageCollector collector;
  workloads::Adoption adoption;
  workloads::NodeLifecycle nodes;
  workloads::Kubelets kubelets;
  workloads::TaintEviction taints;
  workloads::WorkloadControllers controllers;
  workloads::Volumes volumes;
  workloads::Budgets budgets;
  workloads::Drains drains;
  workloads::VerticalAutoscalers vertical;
};

ControlPlane::ControlPlane(Cluster& cluster, uint64_t seed) : parts_(std::make_unique<Parts>(cluster, seed)) {}
ControlPlane::~ControlPlane() = default;

Wakeup ControlPlane::wakeup() const {
  Wakeup next;
  parts_->for_each([&](const auto& part) { next.include(part.wakeup()); });
  return next;
}

void ControlPlane::reconcile() {
  const Instant now = parts_->cluster.now();
  for (bool has_worked = true; std::exchange(has_worked, false);) {
    parts_->for_each([&](auto& part) {
      if (part.wakeup().soonest() > now) return;
      part.reconcile();
      has_worked = true;
    });
  }
}

Outcome ControlPlane::delete_pod(PodId pod, std::optional<Duration> grace) {
  if (parts_->cluster.get(pod) == nullptr) return Outcome::kGone;
  workloads::delete_pod(parts_->cluster, pod, grace);
  return Outcome::kDone;
}

Outcome ControlPlane::preempt(PodId victim) {
  if (parts_->cluster.get(victim) == nullptr) return Outcome::kGone;
  parts_->cluster.update(victim, [](Pod& pod) { pod.preempted = true; });
  return delete_pod(victim);
}

Outcome ControlPlane::evict(PodId pod, std::optional<Duration> grace) {
  return parts_->cluster.get(pod) == nullptr ? Outcome::kGone : parts_->budgets.evict(pod, grace);
}

std::string ControlPlane::eviction_refusal(PodId pod) { return parts_->budgets.eviction_refusal(pod); }
std::string ControlPlane::quota_refusal(const PodClass& cls) { return parts_->context.quotas.refusal(cls); }

Outcome ControlPlane::confirm_binding(const intent::Bind& bind) {
  Cluster& cluster = parts_->cluster;
  const Pod* pod = cluster.get(bind.pod);
  if (pod == nullptr) return Outcome::kGone;
  if (!cluster.nodes().contains(bind.node) || pod->is_bound() || (pod->has_node() && pod->node != bind.node)) {
    return Outcome::kConflict;
  }
  // The scheduler has checked an assumed pod, so a running kubelet takes it unseen.
  const bool is_taken = pod->assumed && parts_->kubelets.is_running(bind.node);
  cluster.update(bind.pod, [&](Pod& row) {
    if (!row.has_node()) row.node_name = cluster[bind.node].meta.name;
    row.assumed = false;
    row.nominated_node = {};
    row.note = nullptr;
    row.route = nullptr;
    row.scheduled = cluster.now();
    row.started = is_taken ? cluster.now() : kNever;
  });
  return Outcome::kDone;
}

Outcome ControlPlane::bind_claim(const intent::BindClaim& bind) { return parts_->volumes.bind_claim(bind); }

void ControlPlane::delete_workload(WorkloadId workload) {
  parts_->cluster.remove(workload);
  parts_->collector.reconcile();
}

void ControlPlane::delete_namespace(Symbol name) {
  if (const auto id = parts_->cluster.find<Namespace>({}, name.view())) parts_->cluster.remove(id);
  parts_->collector.reconcile();
}

Outcome ControlPlane::scale(WorkloadId workload, int replicas) {
  const Workload& row = parts_->cluster[workload];
  if (!workloads::has_replicas(row.kind) || !workloads::is_managed(row) || replicas < 0) return Outcome::kRefused;
  if (row.replicas != replicas) workloads::set_replicas(parts_->cluster, workload, replicas);
  return Outcome::kDone;
}

Outcome ControlPlane::rollout_undo(WorkloadId workload) {
  std::optional<PodTemplate> previous = parts_->controllers.previous_template(workload);
  return previous ? parts_->set_template(workload, std::move(*previous)) : Outcome::kRefused;
}

Outcome ControlPlane::rollout_restart(WorkloadId workload) {
  const Workload& row = parts_->cluster[workload];
  const bool has_rollouts = row.kind == WorkloadKind::kDeployment || row.kind == WorkloadKind::kStatefulSet ||
                            row.kind == WorkloadKind::kDaemonSet;
  if (!has_rollouts || !workloads::is_managed(row)) return Outcome::kRefused;
  PodTemplate pod = row.pod;
  pod.annotations.set(Symbol("kubectl.kubernetes.io/restartedAt"), Symbol(format_instant(parts_->cluster.now())));
  return parts_->set_template(workload, std::move(pod));
}

void ControlPlane::cordon(NodeId node) { parts_->set_unschedulable(node, true); }
void ControlPlane::uncordon(NodeId node) { parts_->set_unschedulable(node, false); }

void ControlPlane::drain(NodeId node) {
  cordon(node);
  parts_->drains.begin(node);
}

void ControlPlane::stop_node(NodeId node) { stop_node_since(node, parts_->cluster.now()); }

void ControlPlane::stop_node_since(NodeId node, Instant since) {
  parts_->kubelets.stop(node);
  parts_->nodes.kubelet_stopped(node, since);
}

const std::map<NodeId, Instant>& ControlPlane::stopped_nodes() const { return parts_->nodes.silent_since(); }
std::vector<NodeId> ControlPlane::draining_nodes() const { return parts_->drains.nodes(); }

void ControlPlane::start_node(NodeId node) {
  parts_->kubelets.start(node);
  parts_->nodes.kubelet_started(node);
}

void ControlPlane::delete_machine(NodeId node) {
  parts_->nodes.announce_lost_machine(node);
  parts_->collector.clear_node(parts_->cluster[node].meta.name);
  if (const auto drivers = parts_->cluster.find<CsiNode>({}, parts_->cluster[node].meta.name.view()))
    parts_->cluster.remove(drivers);
  parts_->cluster.remove(node);
  parts_->collector.reconcile();
}

std::vector<Blockage> ControlPlane::blockages() const {
  std::vector<Blockage> found;
  parts_->for_each([&](const auto& part) { part.report(found); });
  return found;
}

}  // namespace stowage
