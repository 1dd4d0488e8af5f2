#include "cloudprovider/simulated_kubelets.h"

namespace stowage::cloudprovider {
namespace {

using controllers::PodStage;

constexpr Duration kHeartbeatInterval = 10s;
constexpr Duration kPauseAfterFailedReport = 1s;

kubeclient::Call pod_status_call(const Pod& pod, json::object status) {
  return kubeclient::Call::strategic_patch(
      kubeclient::kPods.path(pod.ns().view(), pod.name, "status"),
      {{"metadata", json::object{{"uid", pod.origin->uid}}}, {"status", std::move(status)}});
}

json::object containers_status(const Pod& pod, bool runs, Instant now) {
  const std::string time = format_instant(now);
  json::array conditions;
  for (const char* type : {"Initialized", "ContainersReady", "Ready"}) {
    const bool is_true = runs || type == std::string_view("Initialized");
    conditions.push_back({{"type", type}, {"status", is_true ? "True" : "False"}, {"lastTransitionTime", time}});
  }
  json::object state;
  state[runs ? "running" : "terminated"] =
      runs ? json::object{{"startedAt", time}}
           : json::object{{"exitCode", 0}, {"reason", "Completed"}, {"finishedAt", time}};
  json::array containers;
  for (const Container& container : pod.spec().containers) {
    containers.push_back({{"name", container.name.view()},
                          {"image", container.image.view()},
                          {"imageID", ""},
                          {"ready", runs},
                          {"started", runs},
                          {"restartCount", 0},
                          {"state", state}});
  }
  return {{"phase", runs ? "Running" : "Succeeded"},
          {"startTime", format_instant(std::min(pod.started, now))},
          {"conditions", std::move(conditions)},
          {"containerStatuses", std::move(containers)}};
}

kubeclient::Call lease_call(const Node& node, Instant now) {
  const std::string_view name = node.meta.name.view();
  const json::object owner{{"apiVersion", "v1"}, {"kind", "Node"}, {"name", name}, {"uid", node.meta.uid}};
  kubeclient::Call call = kubeclient::Call::merge_patch(
      kubeclient::kLeases.path("kube-node-lease", name) + "?fieldManager=stowage&force=true",
      {{"apiVersion", kubeclient::kLeases.api_version},
       {"kind", "Lease"},
       {"metadata", json::object{{"name", name}, {"ownerReferences", json::array(1, owner)}}},
       {"spec",
        json::object{
            {"holderIdentity", name}, {"leaseDurationSeconds", 40}, {"renewTime", kubeclient::micro_time(now)}}}});
  call.content_type = "application/apply-patch+yaml";
  return call;
}

kubeclient::Call node_ready_call(const Node& node, Instant now) {
  const json::object ready{{"type", "Ready"},
                           {"status", "True"},
                           {"reason", "KubeletReady"},
                           {"message", "the kubelet is simulated"},
                           {"lastHeartbeatTime", format_instant(now)},
                           {"lastTransitionTime", format_instant(now)}};
  return kubeclient::Call::strategic_patch(kubeclient::kNodes.path({}, node.meta.name.view(), "status"),
                                           {{"status", json::object{{"conditions", json::array(1, ready)}}}});
}

}  // namespace

SimulatedKubelets::SimulatedKubelets(const ProviderContext& context)
    : ClusterObserver(context.cluster), cluster_(context.cluster), api_(context.api) {
  cluster_.pods().for_each([&](PodId id, const Pod&) { timers_.add(kInfinitePast, id); });
}

bool SimulatedKubelets::is_simulated(NodeId node) const { return node && is_simulated_machine(cluster_[node]); }

void SimulatedKubelets::on_pod(const PodChange& change) {
  if (change.type == Change::kRemoved) {
    pods_.erase(change.id);
  } else if (change.after.is_bound() && change.before != change.after) {
    timers_.add(kInfinitePast, change.id);
  }
}

void SimulatedKubelets::on_node(const NodeChange& change) {
  if (change.type != Change::kRemoved || !is_simulated(change.id)) return;
  // The machine has taken its pods with it. The pod garbage collector would need a minute to see that.
  for (const PodId id : cluster_.pods_bound_to(change.node.meta.name)) {
    if (cluster_[id].origin && cluster_[id].is_bound())
      set_progress(id, {PodStage::kTerminating, {PodStage::kGone, kInfinitePast}});
  }
}

void SimulatedKubelets::reconcile() {
  for (const PodId id : timers_.take_due(cluster_.now())) {
    if (cluster_.get(id) != nullptr && cluster_[id].origin && cluster_[id].is_bound()) sync_pod(id);
  }
  if (next_heartbeat_ > cluster_.now()) return;
  next_heartbeat_ = cluster_.now() + kHeartbeatInterval;
  if (unanswered_heartbeats_ == 0) send_heartbeats();
}

void SimulatedKubelets::set_progress(PodId id, const Progress& progress) {
  pods_[id] = progress;
  timers_.add(progress.next.due, id);
}

void SimulatedKubelets::enter(PodId id, PodStage stage, Instant since) {
  const Pod& pod = cluster_[id];
  set_progress(id, {stage, next_transition(pod, controllers::PodTiming::of(*pod.cls), stage, since)});
}

void SimulatedKubelets::sync_pod(PodId id) {
  const Pod& pod = cluster_[id];
  // A pod whose node has gone is still stopped. One whose node's name a real machine has taken is not.
  if (pod.node ? !is_simulated(pod.node) : !pods_.contains(id)) return;
  const Instant now = cluster_.now();
  const auto [stage, next] = pods_[id];
  if (pod.is_terminating() && stage < PodStage::kTerminating) return enter(id, PodStage::kTerminating, now);
  if (next.due > now) return;
  if (next.to == PodStage::kAdmitted) return admit(id);
  report(id, next.to == PodStage::kGone
                 ? kubeclient::Call::remove(kubeclient::kPods.path(pod.ns().view(), pod.name), pod.origin->uid)
                 : pod_status_call(pod, containers_status(pod, next.to == PodStage::kRunning, now)));
  enter(id, next.to, std::min(pod.ready_since, now));
}

void SimulatedKubelets::admit(PodId id) {
  const Pod& pod = cluster_[id];
  const Instant now = cluster_.now();
  if (pod.is_ready()) return enter(id, PodStage::kRunning, std::min(pod.ready_since, now));
  if (const auto rejection = pod.started == kNever ? controllers::kubelet_rejection(cluster_, id) : std::nullopt) {
    report(id, pod_status_call(pod, {{"phase", "Failed"},
                                     {"reason", rejection->reason.view()},
                                     {"message", controllers::kRejectionPrefix + rejection->message}}));
    return enter(id, PodStage::kFinished, now);
  }
  cluster_.update(id, [&](Pod& admitted) { admitted.started = std::min(admitted.started, now); });
  enter(id, PodStage::kAdmitted, now);
}

// A report that fails is made again, unless the pod is being stopped by then.
void SimulatedKubelets::report(PodId id, kubeclient::Call call) {
  call.object = "kubelet/" + cluster_[id].key();
  call.urgency = kubeclient::Call::Urgency::kUnlimited;
  api_.call(std::move(call), [this, id, before = pods_[id]](kubeclient::Reply& reply) {
    const ActionResult result = result_of(reply);
    if (result == ActionResult::kDone || result == ActionResult::kGone || cluster_.get(id) == nullptr) return;
    api_.log().rate_limited("warning", "a simulated kubelet cannot report", {{"error", reply.error}});
    if (before.stage == PodStage::kTerminating || pods_[id].stage < PodStage::kTerminating) {
      set_progress(id, {before.stage, {before.next.to, cluster_.now() + kPauseAfterFailedReport}});
    }
  });
}

void SimulatedKubelets::send_heartbeats() {
  const auto send = [&](kubeclient::Call call) {
    ++unanswered_heartbeats_;
    call.urgency = kubeclient::Call::Urgency::kUnlimited;
    api_.call(std::move(call), [this](kubeclient::Reply&) { --unanswered_heartbeats_; });
  };
  cluster_.nodes().for_each([&](NodeId id, const Node& node) {
    if (!is_simulated(id)) return;
    send(lease_call(node, cluster_.now()));
    if (node.readiness != Readiness::kUnknown) return;
    // Its kubelet has been away, and so its pods were marked unready too.
    send(node_ready_call(node, cluster_.now()));
    for (const PodId pod : cluster_.node_info(id).pods) {
      if (cluster_[pod].is_active() && !cluster_[pod].is_ready()) set_progress(pod, {});
    }
  });
}

}  // namespace stowage::cloudprovider
