#include "sim/history_recorder.h"

#include "base/format.h"
#include "model/well_known.h"
#include "nodepools/simulated_cloud.h"
#include "sim/lookup.h"

namespace stowage::sim {
namespace {

using HistoryEventKind = HistoryEvent::Kind;

bool waits_for_node(const PodIndexedFields& pod) {
  return pod.cls != nullptr && !pod.is_bound() && !pod.is_finished() && !pod.terminating;
}

bool is_at_work(const PodIndexedFields& pod) { return pod.cls != nullptr && !pod.is_finished() && !pod.terminating; }

HistoryEventKind how_it_ended(const Pod& pod) {
  if (pod.preempted) return HistoryEventKind::kPodsPreempted;
  if (pod.evicted) return HistoryEventKind::kPodsEvicted;
  if (!pod.is_finished()) return HistoryEventKind::kPodsDeleted;
  return pod.phase == PodPhase::kSucceeded ? HistoryEventKind::kPodsSucceeded : HistoryEventKind::kPodsFailed;
}

}  // namespace

HistoryRecorder::HistoryRecorder(Cluster& cluster) : ClusterObserver(cluster), cluster_(cluster) {
  history_.start = cluster.now();
  for (const NodeId id : cluster.nodes().ids()) add_stay(id, false);
  cluster.all<NodePool>().for_each([&](PoolId, const NodePool& pool) { asked_[pool.meta.name] = asked_of(pool); });
}

void HistoryRecorder::on_pod(const PodChange& change) {
  const Pod& pod = change.pod;
  if (waits_for_node(change.before) && !waits_for_node(change.after)) add_wait(pod, history_.waiting);

  if (is_at_work(change.before) && !is_at_work(change.after)) {
    note_pod(how_it_ended(pod), pod);
  } else if (!change.before.is_bound() && change.after.is_bound()) {
    note_pod(HistoryEventKind::kPodsPlaced, pod);
    if (pod.node && !belongs_to_node(cluster_, pod)) history_.stays[stay_of_slot_[pod.node.index]].ran_workload = true;
  } else if (change.type == Change::kUpdated && pod.is_unschedulable()) {
    unschedulable_serials_.resize(cluster_.pods().slots());
    if (std::exchange(unschedulable_serials_[change.id.index], pod.serial) != pod.serial) {
      note_pod(HistoryEventKind::kPodsUnschedulable, pod);
    }
  }
}

void HistoryRecorder::on_node(const NodeChange& change) {
  const Node& node = change.node;
  if (change.type == Change::kAdded) {
    add_stay(change.id, true);
    note(HistoryEventKind::kNodesJoined, node.pool_name(), node.meta.name);
  } else if (change.type == Change::kRemoved) {
    history_.stays[stay_of_slot_[change.id.index]].left = cluster_.now();
    note(HistoryEventKind::kNodesLeft, node.pool_name(), node.meta.name);
  } else {
    note_node_update(*change.before, node);
  }
}

void HistoryRecorder::note_node_update(const Node& before, const Node& after) {
  const auto gained = [&](Symbol taint) { return after.has_taint(taint) && !before.has_taint(taint); };
  const auto note_node = [&](HistoryEventKind kind) { note(kind, after.pool_name(), after.meta.name); };
  if (gained(known::kTaintToBeDeleted)) note_node(HistoryEventKind::kNodesDraining);
  if (gained(kTaintReclaimed)) note_node(HistoryEventKind::kNodesReclaimed);
  if (before.is_ready() != after.is_ready()) {
    note_node(after.is_ready() ? HistoryEventKind::kNodesReadyAgain : HistoryEventKind::kNodesNotReady);
  }
}

void HistoryRecorder::on_object(const ObjectChange& change) {
  if (const HpaId hpa = change.as<HorizontalPodAutoscaler>(); hpa && change.type == Change::kUpdated) note_rescale(hpa);
  if (!change.as<NodePool>()) return;
  const NodePool& pool = cluster_[change.as<NodePool>()];
  const Asked now = change.type == Change::kRemoved ? Asked{} : asked_of(pool);
  const Asked before = std::exchange(asked_[pool.meta.name], now);
  if (now.target > before.target) note(HistoryEventKind::kNodesAsked, pool.meta.name, {}, now.target - before.target);
  if (now.failed > before.failed)
    note(HistoryEventKind::kLaunchesFailed, pool.meta.name, {}, now.failed - before.failed);
  if (const int failed = now.failed_in_outage - before.failed_in_outage; failed > 0)
    note(HistoryEventKind::kLaunchesFailedInOutage, pool.meta.name, {}, failed);
}

void HistoryRecorder::note_rescale(HpaId id) {
  const HorizontalPodAutoscaler& hpa = cluster_[id];
  const Instant now = cluster_.now();
  // No sync falls on the start, so a rescale of that time came with the input.
  if (hpa.status.last_scale != now || now == history_.start || std::exchange(last_rescales_[id], now) == now) return;
  if (!history_.timeline.empty() && history_.timeline.back().time != now) open_entries_.clear();
  history_.timeline.push_back({.time = now,
                               .kind = HistoryEventKind::kRescaled,
                               .subject = hpa.meta.ns == known::kDefault
                                              ? hpa.target.name
                                              : Symbol(fmt::format("{}/{}", hpa.meta.ns, hpa.target.name)),
                               .count = 1,
                               .replicas_before = hpa.status.current_replicas,
                               .replicas_after = hpa.status.desired_replicas});
}

void HistoryRecorder::on_step(const Step& step) {
  if (std::holds_alternative<step::Wait>(step.action)) return;
  open_entries_.clear();
  note(std::holds_alternative<step::Expect>(step.action) ? HistoryEventKind::kExpectation : HistoryEventKind::kStep,
       Symbol(step.text));
}

void HistoryRecorder::take_back(const Step& step) {
  std::vector<HistoryEvent>& timeline = history_.timeline;
  if (timeline.empty() || !timeline.back().is_step() || timeline.back().subject != step.text) return;
  timeline.pop_back();
  open_entries_.clear();
}

void HistoryRecorder::forget_until(Instant start) {
  history_.start = start;
  history_.waiting = {};
  open_entries_.clear();
  std::erase_if(history_.timeline, [&](const HistoryEvent& entry) { return entry.time <= start; });
  std::vector<NodeLifetime> kept;
  for (NodeLifetime& stay : history_.stays) {
    if (stay.left <= start) continue;
    if (stay.left == kNever) stay_of_slot_[cluster_.find_node(stay.name).index] = kept.size();
    stay.joined = std::max(stay.joined, start);
    kept.push_back(stay);
  }
  history_.stays = std::move(kept);
}

History HistoryRecorder::history() const {
  History history = history_;
  history.end = cluster_.now();
  cluster_.pods().for_each([&](PodId, const Pod& pod) {
    if (waits_for_node(PodIndexedFields::of(pod))) add_wait(pod, history.waiting);
  });
  return history;
}

void HistoryRecorder::add_stay(NodeId id, bool was_added) {
  const Node& node = cluster_[id];
  stay_of_slot_.resize(cluster_.nodes().slots());
  stay_of_slot_[id.index] = history_.stays.size();
  history_.stays.push_back({.name = node.meta.name,
                            .pool = node.pool_name(),
                            .joined = cluster_.now(),
                            .price = nodepools::price_of(cluster_, node),
                            .was_added = was_added});
}

void HistoryRecorder::add_wait(const Pod& pod, Waiting& waiting) const {
  const Duration waited = cluster_.now() - std::max(pod.created, history_.start);
  if (waited <= 0s) return;
  ++waiting.pods;
  waiting.total += waited;
  if (waited <= waiting.longest) return;
  waiting.longest = waited;
  waiting.longest_pod = pod.key();
}

void HistoryRecorder::note(HistoryEventKind kind, Symbol subject, Symbol node, int count) {
  std::vector<HistoryEvent>& timeline = history_.timeline;
  if (!timeline.empty() && timeline.back().time != cluster_.now()) open_entries_.clear();
  const auto [entry, is_new] = open_entries_.try_emplace({kind, subject}, timeline.size());
  if (is_new) timeline.push_back({cluster_.now(), kind, subject, node});
  timeline[entry->second].count += count;
}

void HistoryRecorder::note_pod(HistoryEventKind kind, const Pod& pod) {
  // That a node's own pods come and go with it is no news.
  const bool is_trouble = kind == HistoryEventKind::kPodsUnschedulable || kind == HistoryEventKind::kPodsPreempted;
  if (!is_trouble && belongs_to_node(cluster_, pod)) return;
  note(kind, workload_name(cluster_, pod), pod.node_name);
}

HistoryRecorder::Asked HistoryRecorder::asked_of(const NodePool& pool) {
  Asked asked;
  for (const NodeGroup& group : pool.groups) {
    asked.target += group.target_size;
    (group.failure == nodepools::kZoneIsStopped ? asked.failed_in_outage : asked.failed) += group.failed;
  }
  return asked;
}

}  // namespace stowage::sim
