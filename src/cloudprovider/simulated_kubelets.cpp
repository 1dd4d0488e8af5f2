#include "cloudprovider/simulated_kubelets.h"

#include "cloudprovider/action_result.h"
#include "controllers/kubelet_admission.h"
#include "controllers/pod_timing.h"

namespace stowage::cloudprovider {
namespace {

constexpr Duration kHeartbeatInterval = 10s;
constexpr Duration kPauseAfterFailedReport = 1s;

kubeclient::Call pod_status_call(const Pod& pod, json::object status) {
  return kubeclient::Call::strategic_patch(
      kubeclient::kPods.path(pod.ns().view(), pod.name, "status"),
      {{"metadata", json::object{{"uid", pod.origin->uid}}}, {"status", std::move(status)}});
}

json::object containers_status(const Pod& pod, PodPhase phase, Instant now) {
  const bool runs = phase == PodPhase::kRunning;
  const std::string time = format_instant(now);
  json::array conditions;
  for (const char* type : {"Initialized", "ContainersReady", "Ready"}) {
    const bool holds = runs || type == std::string_view("Initialized");
    conditions.push_back({{"type", type}, {"status", holds ? "True" : "False"}, {"lastTransitionTime", time}});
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
  return {{"phase", name_of(phase)},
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
  cluster_.pods().for_each([&](PodId id, const Pod&) { looks_.add(kInfinitePast, id); });
}

bool SimulatedKubelets::runs(NodeId node) const { return node && is_simulated_machine(cluster_[node]); }

void SimulatedKubelets::on_pod(const PodChange& change) {
  if (change.type == Change::kRemoved) {
    pods_.erase(change.id);
  } else if (change.after.is_bound() && change.before != change.after) {
    looks_.add(kInfinitePast, change.id);
  }
}

void SimulatedKubelets::on_node(const NodeChange& change) {
  if (change.type != Change::kRemoved || !runs(change.id)) return;
  // The machine has taken its pods with it. The pod garbage collector would need a minute to see that.
  for (const PodId id : cluster_.pods_bound_to(change.node.meta.name)) {
    if (cluster_[id].origin && cluster_[id].is_bound()) advance(id, Stage::kStopping, kInfinitePast);
  }
}

void SimulatedKubelets::reconcile() {
  for (const PodId id : looks_.take_due(cluster_.now())) {
    if (cluster_.get(id) != nullptr && cluster_[id].origin && cluster_[id].is_bound()) look_at(id);
  }
  if (next_heartbeat_ > cluster_.now()) return;
  next_heartbeat_ = cluster_.now() + kHeartbeatInterval;
  if (unanswered_heartbeats_ == 0) send_heartbeats();
}

void SimulatedKubelets::advance(PodId id, Stage stage, Instant next_step) {
  pods_[id] = {stage, next_step};
  looks_.add(next_step, id);
}

void SimulatedKubelets::look_at(PodId id) {
  const Pod& pod = cluster_[id];
  // A pod whose node has gone is still stopped. One whose node's name a real machine has taken is not.
  if (pod.node ? !runs(pod.node) : !pods_.contains(id)) return;
  const Instant now = cluster_.now();
  const Progress progress = pods_[id];
  const auto timing = controllers::PodTiming::of(*pod.cls);
  if (pod.is_terminating() && progress.stage < Stage::kStopping) {
    return advance(id, Stage::kStopping, std::min(now + timing.stop, pod.deletion));
  }
  if (progress.next_step > now) return;
  const Instant end_of_run = timing.run ? std::min(pod.ready_since, now) + *timing.run : kNever;
  switch (progress.stage) {
    case Stage::kNew:
      if (pod.is_ready()) return advance(id, Stage::kStarted, end_of_run);
      if (const std::optional<StatusReason> refusal =
              pod.started == kNever ? controllers::kubelet_refusal(cluster_, id) : std::nullopt) {
        report(id, pod_status_call(pod, {{"phase", "Failed"},
                                         {"reason", refusal->reason.view()},
                                         {"message", "Pod was rejected: " + refusal->message}}));
        return advance(id, Stage::kEnded, kNever);
      }
      cluster_.update(id, [&](Pod& admitted) { admitted.started = std::min(admitted.started, now); });
      return advance(id, Stage::kAdmitted, now + timing.start);
    case Stage::kAdmitted:
      report(id, pod_status_call(pod, containers_status(pod, PodPhase::kRunning, now)));
      return advance(id, Stage::kStarted, end_of_run);
    case Stage::kStarted:
      report(id, pod_status_call(pod, containers_status(pod, PodPhase::kSucceeded, now)));
      return advance(id, Stage::kEnded, kNever);
    case Stage::kStopping:
      report(id, kubeclient::Call::remove(kubeclient::kPods.path(pod.ns().view(), pod.name), pod.origin->uid));
      return advance(id, Stage::kStopped, kNever);
    case Stage::kEnded:
    case Stage::kStopped:
      return;
  }
}

// A report that fails is made again, unless the pod is being stopped by then.
void SimulatedKubelets::report(PodId id, kubeclient::Call call) {
  call.object = "kubelet/" + cluster_[id].key();
  call.urgency = kubeclient::Call::Urgency::kUnlimited;
  api_.call(std::move(call), [this, id, stage = pods_[id].stage](kubeclient::Reply& reply) {
    const ActionResult outcome = result_of(reply);
    if (outcome == ActionResult::kDone || outcome == ActionResult::kGone || cluster_.get(id) == nullptr) return;
    api_.log().rate_limited("warning", "a simulated kubelet cannot report", {{"error", reply.error}});
    if (stage == Stage::kStopping || pods_[id].stage < Stage::kStopping) {
      advance(id, stage, cluster_.now() + kPauseAfterFailedReport);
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
    if (!runs(id)) return;
    send(lease_call(node, cluster_.now()));
    if (node.readiness != Readiness::kUnknown) return;
    // Its kubelet has been away, and so its pods were marked unready too.
    send(node_ready_call(node, cluster_.now()));
    for (const PodId pod : cluster_.node_info(id).pods) {
      if (cluster_[pod].is_active() && !cluster_[pod].is_ready()) advance(pod, Stage::kNew, kInfinitePast);
    }
  });
}

}  // namespace stowage::cloudprovider
