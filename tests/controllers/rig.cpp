#include "controllers/rig.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <map>

#include "base/format.h"
#include "controllers/status.h"

namespace stowage::test {
namespace {

std::string_view state_word(const Pod& pod) {
  if (pod.is_terminating()) return "going";
  if (pod.is_finished()) return pod.phase == PodPhase::kSucceeded ? "done" : "failed";
  if (pod.phase == PodPhase::kRunning) return pod.is_ready() ? "ready" : "unready";
  return pod.has_node() ? "starting" : "pending";
}

}  // namespace

Rig::Rig(int nodes) {
  cluster.set_now(kStart);
  for (int i = 0; i < nodes; ++i) cluster.put(test::node(fmt::format("n{}", i), "8"));
}

controllers::ControllerManager& Rig::plane() {
  if (!plane_) plane_ = std::make_unique<controllers::ControllerManager>(cluster, 1);
  return *plane_;
}

bool Rig::schedule(PodId id) {
  const Pod& pod = cluster[id];
  if (!pod.awaits_node()) return false;
  NodeId best;
  cluster.nodes().for_each([&](NodeId candidate, const Node& row) {
    if (!pod.pinned_node.empty() && pod.pinned_node != row.meta.name) return;
    if (first_blocking_taint(row.taints, pod.spec().tolerations) != nullptr) return;
    if (!best || cluster.node_info(candidate).pods.size() < cluster.node_info(best).pods.size()) best = candidate;
  });
  return best && plane().confirm_binding({id, best}) == ActionResult::kDone;
}

void Rig::settle() {
  for (bool has_bound = true; std::exchange(has_bound, false);) {
    plane().reconcile();
    for (const PodId id : cluster.pods().ids()) has_bound = schedule(id) || has_bound;
  }
}

void Rig::run(Duration time) {
  const Instant end = cluster.now() + time;
  for (settle(); cluster.now() < end; settle()) cluster.set_now(std::min(end, plane().requeue().soonest()));
}

Duration Rig::run_until_idle() {
  const Instant start = cluster.now();
  for (settle(); plane().requeue().work != kNever && cluster.now() - start < 24h; settle()) {
    cluster.set_now(plane().requeue().soonest());
  }
  return cluster.now() - start;
}

WorkloadId Rig::add(WorkloadKind kind, std::string_view app, int replicas, const SpecEdit& edit) {
  const bool is_batch = kind == WorkloadKind::kJob || kind == WorkloadKind::kCronJob;
  const PodTemplate pod = pod_template(app, "100m", "", [&](PodSpec& spec) {
    spec.containers[0].image = "v1"_s;
    if (is_batch) spec.restart_policy = RestartPolicy::kNever;
    if (edit) edit(spec);
  });
  Workload made = workload(kind, pod, replicas);
  if (is_batch) made.selector = {};
  if (is_batch) made.job.completions = replicas;
  if (kind == WorkloadKind::kDaemonSet) made.update = {.max_unavailable = {1}, .max_surge = {0}};
  return cluster.put(std::move(made));
}

void Rig::set_image(WorkloadId id, std::string_view image) {
  cluster.update(id, [&](Workload& row) {
    row.pod = row.pod.with_spec([&](PodSpec& spec) { spec.containers[0].image = Symbol(image); });
    if (image == "bad") row.pod.annotations.set("stowage.dev/start-time"_s, "1000h"_s);
  });
}

void Rig::annotate(WorkloadId id, std::string_view key, std::string_view value) {
  cluster.update(id, [&](Workload& row) { row.pod.annotations.set(Symbol(key), Symbol(value)); });
}

std::vector<PodId> Rig::pods(std::string_view app) const {
  std::vector<PodId> found = cluster.pods().ids();
  std::erase_if(found, [&](PodId id) { return cluster[id].cls->labels.get("app"_s) != app; });
  return found;
}

std::string Rig::census(std::string_view app) const {
  std::map<std::string, int> counts;
  Lines parts;
  for (const PodId id : pods(app)) {
    const Pod& row = cluster[id];
    const std::string state = fmt::format("{} {}", row.spec().containers[0].image, state_word(row));
    if (row.ordinal < 0) ++counts[state];
    if (row.ordinal >= 0) parts.push_back(fmt::format("{}:{}", row.ordinal, state));
  }
  std::sort(parts.begin(), parts.end());
  for (const auto& [state, count] : counts) parts.push_back(fmt::format("{} {}", count, state));
  return absl::StrJoin(parts, ", ");
}

Lines Rig::trace(std::string_view app, Duration time, const std::function<void(Duration)>& act) {
  Lines lines;
  std::string last = "?";
  for (Duration passed = 0s; passed <= time; passed += 1s) {
    run(passed == 0s ? 0s : 1s);
    if (act) act(passed);
    run();
    if (census(app) == last) continue;
    last = census(app);
    lines.push_back(format_duration(passed) + " " + last);
  }
  return lines;
}

Lines Rig::hosts(std::string_view app) const {
  Lines names;
  for (const PodId id : pods(app)) {
    if (cluster[id].is_active()) names.push_back(cluster[id].node_name.str());
  }
  std::sort(names.begin(), names.end());
  return names;
}

Lines Rig::messages(std::string_view reason) const {
  Lines found;
  for (const Event& event : cluster.events().all()) {
    if (event.reason == reason) found.push_back(event.message);
  }
  return found;
}

std::string Rig::condition(WorkloadId id, std::string_view type) const {
  const WorkloadCondition* found = controllers::find_condition(cluster[id].status, type);
  return found != nullptr ? found->reason.str() : "";
}

}  // namespace stowage::test
