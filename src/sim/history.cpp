#include "sim/history.h"

#include <algorithm>
#include <numeric>

#include "base/format.h"
#include "model/well_known.h"
#include "nodepools/simulated_cloud.h"
#include "sim/cloud.h"
#include "sim/lookup.h"

namespace stowage::sim {
namespace {

void add_cost_of(const NodeLifetime& lifetime, Instant end, Usage& usage) {
  ++(lifetime.price ? usage.priced_nodes : usage.unpriced_nodes);
  if (!lifetime.price) return;
  Instant since = lifetime.joined;
  const auto charge = [&](Instant until, double per_hour) {
    if (until <= since) return;
    usage.cost +=
        std::chrono::duration<double, std::ratio<3600>>(until - std::exchange(since, until)).count() * per_hour;
  };
  for (const auto& [until, per_hour] : lifetime.earlier_prices) charge(until, per_hour);
  charge(std::min(lifetime.left, end), lifetime.price->per_hour);
  if (lifetime.left == kNever) usage.final_cost_per_hour += lifetime.price->per_hour;
  usage.prices.add(*lifetime.price);
}

using HistoryEventKind = HistoryEvent::Kind;

void add_consolidation(const HistoryEvent& entry, Consolidations& sum) {
  if (entry.kind != HistoryEventKind::kNodesEmpty && entry.kind != HistoryEventKind::kNodesUnderutilized) return;
  ++sum.commands;
  sum.nodes += entry.count;
  sum.moved_pods += entry.disruption->pods;
}

// What must be added to the usage of the nodes that are remembered to give the whole.
Usage forgotten_part(Usage whole, const Usage& remembered) {
  whole.sizes.clear();
  whole.final_cost_per_hour = 0;
  whole.cost -= remembered.cost;
  whole.wasted_nodes -= remembered.wasted_nodes;
  whole.priced_nodes -= remembered.priced_nodes;
  whole.unpriced_nodes -= remembered.unpriced_nodes;
  return whole;
}

bool waits_for_node(const PodIndexedFields& pod) {
  return pod.cls != nullptr && !pod.is_bound() && !pod.is_finished() && !pod.terminating;
}

bool is_active(const PodIndexedFields& pod) { return pod.cls != nullptr && !pod.is_finished() && !pod.terminating; }

HistoryEventKind ending_of(const Pod& pod) {
  if (pod.preempted) return HistoryEventKind::kPodsPreempted;
  if (pod.evicted) return HistoryEventKind::kPodsEvicted;
  if (!pod.is_finished()) return HistoryEventKind::kPodsDeleted;
  return pod.phase == PodPhase::kSucceeded ? HistoryEventKind::kPodsSucceeded : HistoryEventKind::kPodsFailed;
}

}  // namespace

int History::count_of(HistoryEvent::Kind kind) const {
  const auto found = forgotten.counts.find(kind);
  const int earlier = found != forgotten.counts.end() ? found->second : 0;
  return std::accumulate(timeline.begin(), timeline.end(), earlier, [&](int sum, const HistoryEvent& entry) {
    return sum + (entry.kind == kind ? entry.count : 0);
  });
}

Consolidations History::consolidations() const {
  Consolidations sum = forgotten.consolidations;
  for (const HistoryEvent& entry : timeline) add_consolidation(entry, sum);
  return sum;
}

Usage usage_of(const History& history, std::optional<Symbol> pool) {
  const std::optional<Usage> earlier = pool ? std::nullopt : history.forgotten.usage;
  Usage usage = earlier.value_or(Usage{.peak = {history.start, 0}});
  std::map<Instant, int> changes{{history.start, 0}};
  for (const NodeLifetime& lifetime : history.stays) {
    if (pool && lifetime.pool != *pool) continue;
    ++changes[lifetime.joined];
    if (lifetime.left != kNever) --changes[lifetime.left];
    if (lifetime.was_wasted()) ++usage.wasted_nodes;
    add_cost_of(lifetime, history.end, usage);
  }
  int nodes = 0;
  for (const auto& [time, change] : changes) {
    nodes += change;
    usage.sizes.push_back({time, nodes});
    if (nodes > usage.peak.nodes) usage.peak = usage.sizes.back();
  }
  if (!earlier) usage.initial_nodes = usage.sizes.front().nodes;
  usage.has_changed = usage.has_changed || usage.sizes.size() > 1;
  return usage;
}

HistoryRecorder::HistoryRecorder(Cluster& cluster)
    : ClusterObserver(cluster), cluster_(cluster), run_start_(cluster.now()) {
  history_.start = run_start_;
  for (const NodeId id : cluster.nodes().ids()) add_lifetime(id, false);
  cluster.all<NodePool>().for_each([&](PoolId, const NodePool& pool) { targets_[pool.meta.name] = targets_of(pool); });
}

void HistoryRecorder::on_pod(const PodChange& change) {
  const Pod& pod = change.pod;
  if (change.before.occupied_node() != change.after.occupied_node() || change.before.cls != change.after.cls) {
    reprice(change.before.occupied_node());
    reprice(change.after.occupied_node());
  }
  if (waits_for_node(change.before) && !waits_for_node(change.after)) add_wait(pod, history_.waiting);

  if (is_active(change.before) && !is_active(change.after)) {
    record_pod(ending_of(pod), pod);
  } else if (!change.before.is_bound() && change.after.is_bound()) {
    record_pod(HistoryEventKind::kPodsPlaced, pod);
    if (pod.node && !belongs_to_node(cluster_, pod))
      history_.stays[lifetime_of_slot_[pod.node.index]].ran_workload = true;
  } else if (change.type == Change::kUpdated && pod.is_unschedulable()) {
    unschedulable_serials_.resize(cluster_.pods().slots());
    if (std::exchange(unschedulable_serials_[change.id.index], pod.serial) != pod.serial) {
      record_pod(HistoryEventKind::kPodsUnschedulable, pod);
    }
  }
}

void HistoryRecorder::on_node(const NodeChange& change) {
  const Node& node = change.node;
  if (change.type == Change::kAdded) {
    add_lifetime(change.id, true);
    record(HistoryEventKind::kNodesJoined, node.pool_name(), node.meta.name);
  } else if (change.type == Change::kRemoved) {
    history_.stays[lifetime_of_slot_[change.id.index]].left = cluster_.now();
    record(HistoryEventKind::kNodesLeft, node.pool_name(), node.meta.name);
  } else {
    record_node_update(*change.before, node);
  }
}

void HistoryRecorder::record_node_update(const Node& before, const Node& after) {
  const auto gained = [&](Symbol taint) { return after.has_taint(taint) && !before.has_taint(taint); };
  const auto record_node = [&](HistoryEventKind kind) { record(kind, after.pool_name(), after.meta.name); };
  if (gained(known::kTaintToBeDeleted)) record_node(HistoryEventKind::kNodesDraining);
  if (gained(kTaintReclaimed)) record_node(HistoryEventKind::kNodesReclaimed);
  if (before.is_ready() != after.is_ready()) {
    record_node(after.is_ready() ? HistoryEventKind::kNodesReadyAgain : HistoryEventKind::kNodesNotReady);
  }
}

void HistoryRecorder::on_object(const ObjectChange& change) {
  if (const HpaId hpa = change.as<HorizontalPodAutoscaler>(); hpa && change.type == Change::kUpdated)
    record_rescale(hpa);
  if (const ScaledObjectId object = change.as<ScaledObject>()) record_rescale(object);
  // A NodeClaim that comes with a node is one that the node was adopted by.
  if (const NodeClaim* claim = cluster_.get(change.as<NodeClaim>());
      claim != nullptr && change.type == Change::kAdded && claim->node_name.empty()) {
    record(HistoryEventKind::kNodesAsked, claim->pool_name());
  }
  if (!change.as<NodePool>()) return;
  const NodePool& pool = cluster_[change.as<NodePool>()];
  const PoolTargets now = change.type == Change::kRemoved ? PoolTargets{} : targets_of(pool);
  const PoolTargets before = std::exchange(targets_[pool.meta.name], now);
  if (now.target > before.target) record(HistoryEventKind::kNodesAsked, pool.meta.name, {}, now.target - before.target);
  if (now.failed > before.failed)
    record(HistoryEventKind::kLaunchesFailed, pool.meta.name, {}, now.failed - before.failed);
  if (const int failed = now.failed_in_outage - before.failed_in_outage; failed > 0)
    record(HistoryEventKind::kLaunchesFailedInOutage, pool.meta.name, {}, failed);
}

void HistoryRecorder::record_rescale(HpaId id) {
  const HorizontalPodAutoscaler& hpa = cluster_[id];
  const Instant now = cluster_.now();
  // No sync falls on the start, so a rescale of that time came with the input.
  if (hpa.status.last_scale != now || now == run_start_ || std::exchange(last_rescales_[id], now) == now) return;
  record_rescale(HistoryEventKind::kRescaled, hpa.meta.ns, hpa.target.name, hpa.status.current_replicas,
                 hpa.status.desired_replicas);
}

void HistoryRecorder::record_rescale(ScaledObjectId id) {
  const ScaledObject& object = cluster_[id];
  const KedaStatus::Rescale& last = object.status.last_rescale;
  if (last.time != cluster_.now() || std::exchange(last_keda_rescales_[id], last) == last) return;
  record_rescale(HistoryEventKind::kRescaledByKeda, object.meta.ns, object.target.name, last.from, last.to);
}

void HistoryRecorder::record_rescale(HistoryEventKind kind, Symbol ns, Symbol workload, int from, int to) {
  append({.time = cluster_.now(),
          .kind = kind,
          .subject = ns == known::kDefault ? workload : Symbol(fmt::format("{}/{}", ns, workload)),
          .count = 1,
          .replicas_before = from,
          .replicas_after = to});
}

void HistoryRecorder::on_event(const Event& event) {
  if (event.reason == "InsufficientCapacityError") record(HistoryEventKind::kNoCapacity, Symbol(event.about.name));
  if (!event.disruption) return;
  const Symbol reason = event.disruption->reason;
  append({.time = cluster_.now(),
          .kind = reason == "Empty"     ? HistoryEventKind::kNodesEmpty
                  : reason == "Drifted" ? HistoryEventKind::kNodesDrifted
                  : reason == "Expired" ? HistoryEventKind::kNodesExpired
                                        : HistoryEventKind::kNodesUnderutilized,
          .subject = event.disruption->pool,
          .node = Symbol(event.about.name),
          .count = event.disruption->nodes,
          .disruption = event.disruption});
}

void HistoryRecorder::on_step(const Step& step) {
  if (std::holds_alternative<step::Wait>(step.action)) return;
  open_entries_.clear();
  record(std::holds_alternative<step::Expect>(step.action) ? HistoryEventKind::kExpectation : HistoryEventKind::kStep,
         Symbol(step.text));
}

void HistoryRecorder::take_back(const Step& step) {
  std::vector<HistoryEvent>& timeline = history_.timeline;
  if (timeline.empty() || !timeline.back().is_step() || timeline.back().subject != step.text) return;
  timeline.pop_back();
  open_entries_.clear();
}

void HistoryRecorder::forget_until(Instant start) {
  history_.end = cluster_.now();
  Usage whole = usage_of(history_);
  ForgottenTotals& forgotten = history_.forgotten;
  history_.start = start;
  open_entries_.clear();
  for (const HistoryEvent& entry : history_.timeline) {
    if (entry.time > start) break;
    forgotten.counts[entry.kind] += entry.count;
    add_consolidation(entry, forgotten.consolidations);
  }
  std::erase_if(history_.timeline, [&](const HistoryEvent& entry) { return entry.time <= start; });
  std::vector<NodeLifetime> kept;
  for (NodeLifetime& lifetime : history_.stays) {
    if (lifetime.left <= start) continue;
    if (lifetime.left == kNever) lifetime_of_slot_[cluster_.find_node(lifetime.name).index] = kept.size();
    lifetime.joined = std::max(lifetime.joined, start);
    std::erase_if(lifetime.earlier_prices, [&](const auto& price) { return price.first <= start; });
    kept.push_back(lifetime);
  }
  history_.stays = std::move(kept);
  forgotten.usage.reset();
  forgotten.usage = forgotten_part(std::move(whole), usage_of(history_));
}

History HistoryRecorder::history() const {
  History history = history_;
  history.end = cluster_.now();
  cluster_.pods().for_each([&](PodId, const Pod& pod) {
    if (waits_for_node(PodIndexedFields::of(pod))) add_wait(pod, history.waiting);
  });
  return history;
}

void HistoryRecorder::add_lifetime(NodeId id, bool was_added) {
  const Node& node = cluster_[id];
  lifetime_of_slot_.resize(cluster_.nodes().slots());
  lifetime_of_slot_[id.index] = history_.stays.size();
  history_.stays.push_back({.name = node.meta.name,
                            .pool = node.pool_name(),
                            .joined = cluster_.now(),
                            .price = nodepools::price_of(cluster_, node),
                            .was_added = was_added});
  const std::optional<Price>& price = history_.stays.back().price;
  has_autopilot_price_ |= price && price->source == Price::Source::kAutopilot;
}

void HistoryRecorder::reprice(NodeId id) {
  if ((!has_autopilot_price_ && !cluster_.is_autopilot()) || cluster_.get(id) == nullptr) return;
  NodeLifetime& lifetime = history_.stays[lifetime_of_slot_[id.index]];
  if (!lifetime.price || (!cluster_.is_autopilot() && lifetime.price->source != Price::Source::kAutopilot)) return;
  if (lifetime.earlier_prices.empty() || lifetime.earlier_prices.back().first != cluster_.now())
    lifetime.earlier_prices.emplace_back(cluster_.now(), lifetime.price->per_hour);
  lifetime.price = nodepools::price_of(cluster_, cluster_[id]);
}

void HistoryRecorder::add_wait(const Pod& pod, Waiting& waiting) const {
  const Duration waited = cluster_.now() - std::max(pod.created, run_start_);
  if (waited <= 0s) return;
  ++waiting.pods;
  waiting.total += waited;
  if (waited <= waiting.longest) return;
  waiting.longest = waited;
  waiting.longest_pod = pod.key();
}

void HistoryRecorder::record(HistoryEventKind kind, Symbol subject, Symbol node, int count) {
  std::vector<HistoryEvent>& timeline = history_.timeline;
  if (!timeline.empty() && timeline.back().time != cluster_.now()) open_entries_.clear();
  const auto [entry, is_new] = open_entries_.try_emplace({kind, subject}, timeline.size());
  if (is_new) timeline.push_back({cluster_.now(), kind, subject, node});
  timeline[entry->second].count += count;
}

void HistoryRecorder::append(HistoryEvent entry) {
  if (!history_.timeline.empty() && history_.timeline.back().time != entry.time) open_entries_.clear();
  history_.timeline.push_back(std::move(entry));
}

void HistoryRecorder::record_pod(HistoryEventKind kind, const Pod& pod) {
  // DaemonSet and static pods come and go with their node, so only their troubles are recorded.
  const bool is_trouble = kind == HistoryEventKind::kPodsUnschedulable || kind == HistoryEventKind::kPodsPreempted;
  if (!is_trouble && belongs_to_node(cluster_, pod)) return;
  record(kind, workload_name(cluster_, pod), pod.node_name);
}

HistoryRecorder::PoolTargets HistoryRecorder::targets_of(const NodePool& pool) {
  PoolTargets targets;
  for (const NodeGroup& group : pool.groups) {
    targets.target += group.target_size;
    (group.failure == nodepools::kZoneIsStopped ? targets.failed_in_outage : targets.failed) += group.failed;
  }
  return targets;
}

}  // namespace stowage::sim
