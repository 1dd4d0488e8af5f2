#include "scheduler/scheduler.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <deque>

#include "base/checkpoint.h"
#include "base/format.h"
#include "scheduler/attempt_observer.h"
#include "scheduler/fast/fast_path.h"
#include "scheduler/fit_error.h"
#include "scheduler/framework/reserve_runner.h"
#include "scheduler/gang_cycle.h"
#include "scheduler/queue.h"
#include "scheduler/queueing_hints.h"
#include "state/resource_claims.h"
#include "state/timer_queue.h"

namespace stowage::scheduler {
namespace {

// kube-scheduler's podInitialBackoffSeconds and podMaxBackoffSeconds.
constexpr Duration kPodInitialBackoff = 1s;
constexpr Duration kPodMaxBackoff = 10s;
constexpr Duration kPodMaxInUnschedulablePods = 5min;

SchedulingQueue::Failure failure_of(const Pod& pod, const FilterPlugins& filters, bool may_preempt) {
  SchedulingQueue::Failure failure{
      .counted = filters.counted_classes(),
      .depends_on_other_nodes = filters.depends_on_other_nodes(),
      .has_hard_spread = filters.is_active<PodTopologySpread>(),
      .has_unusual_spread = std::ranges::any_of(filters.get<PodTopologySpread>().terms(),
                                                [](const SpreadCounts::Term& term) {
                                                  return term.constraint->honor_node_taints ||
                                                         term.constraint->min_domains > 1;
                                                }),
      .has_exclusive_claim = filters.local_check_depends_on_other_nodes(),
      .may_fit_when_pods_come = filters.is_active<PodTopologySpread>() || !pod.spec().pod_affinity.required.empty(),
      .may_preempt = may_preempt};
  if (filters.is_active<NodeResourcesFit>()) failure.wanted = filters.get<NodeResourcesFit>().amounts();
  return failure;
}

class SchedulingLoop final : public Scheduler, ClusterObserver, ActionCallback {
 public:
  SchedulingLoop(Cluster& cluster, ClusterWriter& writer, const SchedulerProfiles& profiles, uint64_t seed,
                 AttemptObserver* observer)
      : ClusterObserver(cluster),
        cluster_(cluster),
        writer_(writer),
        profiles_(profiles),
        observer_(observer),
        queue_(cluster),
        fast_path_(cluster, profiles, seed),
        hints_(cluster, profiles, fast_path_.free_columns()) {
    std::vector<PodId> unbound;
    cluster.pods().for_each([&](PodId id, const Pod& pod) {
      if (!pod.is_bound()) unbound.push_back(id);
    });
    const auto age = [&](PodId id) { return std::pair(cluster[id].created, cluster[id].serial); };
    std::sort(unbound.begin(), unbound.end(), [&](PodId a, PodId b) { return age(a) < age(b); });
    for (const PodId id : unbound) {
      forget_assumption(id);
      enqueue(id);
    }
  }
  ~SchedulingLoop() override { writer_.forget(*this); }

  Requeue requeue() const override {
    if (blocking_actions_ > 0) return {};
    if (queue_.has_ready() || hints_.any()) return {.work = kInfinitePast};
    return {.work = backoff_timers_.next_due(), .periodic = has_outdated() ? next_retry_ : kNever};
  }

  void reconcile() override {
    for (const PodId id : backoff_timers_.take_due(cluster_.now())) {
      backing_off_.erase(id);
      if (cluster_.get(id) != nullptr) enqueue(id);
    }
    if (nominee_) set_aside(*std::exchange(nominee_, std::nullopt));
    // A pod that an event wakes goes to kube-scheduler's backoff queue, and so behind the pods that were ready. Here it
    // waits like that only behind pods that a preemption or a volume held up.
    if (hints_.any() && (!queue_.has_ready() || cluster_.now() >= hints_wait_until_)) {
      if (hints_.apply(queue_)) {
        ++epoch_;
        retry_gangs();
      }
      hints_wait_until_ = cluster_.now() + kPodInitialBackoff;
    }
    if (!queue_.has_ready() && next_retry_ <= cluster_.now()) retry_outdated();
    while (blocking_actions_ == 0 && queue_.has_ready()) schedule(next_pod());
    if (blocking_actions_ == 0) hints_wait_until_ = kInfinitePast;
    broken_off_at_ = blocking_actions_ > 0 ? cluster_.now() : kNever;
  }

  bool is_mid_pass() const override { return broken_off_at_ == cluster_.now() && queue_.has_ready(); }

  QueueSizes queue_sizes() const override {
    QueueSizes sizes;
    cluster_.pods().for_each([&](PodId id, const Pod& pod) {
      if (!pod.awaits_node() || !profiles_.serves(pod.spec())) return;
      if (queue_.contains(id)) {
        ++(queue_.is_unschedulable(id) ? sizes.unschedulable : sizes.active);
      } else {
        ++(backing_off_.contains(id) ? sizes.backoff : sizes.gated);
      }
    });
    return sizes;
  }

  bool retry_outdated() override {
    if (!has_outdated()) return false;
    queue_.retry_if([&](const SchedulingQueue::Batch& batch) { return batch.failed_in_epoch != epoch_; });
    retried_in_epoch_ = epoch_;
    next_retry_ = cluster_.now() + kPodMaxInUnschedulablePods;
    return true;
  }

 private:
  // A pod that has just preempted, with the failure that made it do so.
  struct Nominee {
    PodId pod;
    Symbol node;
    PodId victim;
    SchedulingQueue::Failure failure;
  };

  // Its nomination has put it back in the queue, but there is nothing to try until its victims have gone.
  void set_aside(Nominee nominee) {
    if (!queue_.contains(nominee.pod) || cluster_.get(nominee.victim) == nullptr) return;
    const Pod& pod = cluster_[nominee.pod];
    if (pod.nominated_node != nominee.node || !cluster_[nominee.victim].is_terminating()) return;
    SchedulingQueue::Batch& batch = queue_.batch_of(nominee.pod);
    batch.last_failure = pod.status_reason;
    batch.failed_in_epoch = epoch_;
    batch.failure = std::move(nominee.failure);
    batch.failure.may_preempt = false;
    queue_.mark_unschedulable(batch);
  }

  bool has_waiting_pods() const {
    return queue_.has_unschedulable() || nominee_ || (hints_.has_woken_unchecked() && queue_.has_ready());
  }
  bool has_outdated() const { return retried_in_epoch_ != epoch_ && queue_.has_unschedulable(); }
  const SchedulerProfile& profile_of(const Pod& pod) const { return profiles_.of(pod.spec().scheduler_name); }

  void enqueue(PodId id) {
    const Pod& pod = cluster_[id];
    const bool gated = pod.is_gated() && profile_of(pod).runs(Plugin::kSchedulingGates);
    const bool lacks_restriction = pod.is_weighted() && pod.restriction == nullptr;
    const bool is_due = pod.awaits_node() && !gated && !lacks_restriction && !backing_off_.contains(id);
    // A real cluster's controller makes the pod's claims a moment after the pod.
    if (cluster_.is_shared() && awaits_own_claim(cluster_, pod)) return queue_.remove(id);
    if (!is_due || !profiles_.serves(pod.spec())) return queue_.remove(id);
    queue_.add(id);
  }

  // Nothing comes between the members of a gang. If one has left the queue, the others are tried afresh.
  PodId next_pod() {
    if (!gang_nodes_.empty() && !queue_.contains(gang_nodes_.front().first)) gang_nodes_.clear();
    return gang_nodes_.empty() ? queue_.next() : gang_nodes_.front().first;
  }

  void schedule(PodId id) {
    checkpoint();
    const Pod& pod = cluster_[id];
    if (SchedulingQueue::Batch& batch = queue_.batch_of(id); !hints_.is_worth_trying(batch, pod))
      return queue_.mark_unschedulable(batch);
    if (observer_ != nullptr) observer_->on_attempt();
    NodeId reserved = take_reserved_node(id);
    if (!gang_nodes_.empty()) {
      reserved = gang_nodes_.front().second;
      // The cluster may have changed while an earlier member waited at Permit.
      if (!still_fits(id, reserved)) return gang_nodes_.clear();
    } else if (pod.cls->pod_group) {
      if (cluster_.is_shared()) return leave_to_gang_scheduler(id);
      if (const std::optional<Gang> gang = Gang::of(cluster_, *pod.cls)) return schedule_gang(id, *gang);
    }
    const NodeId node = reserved ? reserved : fast_path_.pick(pod);
    if (!node) return fail(id);
    reservers_.reserve(cluster_, profiles_, id, node);
    for (Action& awaited : reservers_.permit()) send_blocking(id, std::move(awaited));
    // The pod stays first in the queue while it waits.
    if (blocking_actions_ > 0) return;
    cluster_.update(id, [&](Pod& assumed) {
      assumed.node = node;
      assumed.node_name = cluster_[node].meta.name;
      assumed.nominated_node = {};
      assumed.restriction = nullptr;
      assumed.assumed = true;
    });
    if (!reserved) fast_path_.placed(pod);
    if (!gang_nodes_.empty()) gang_nodes_.pop_front();
    if (observer_ != nullptr) observer_->on_binding_sent(id);
    writer_.send(action::Bind{id, node}, *this);
  }

  // A pod that waited at Permit goes to the node that was reserved for it, if it still fits there.
  NodeId take_reserved_node(PodId id) {
    const NodeId node = reservers_.unreserve(id);
    return node && still_fits(id, node) ? node : NodeId{};
  }

  bool still_fits(PodId id, NodeId node) const {
    return cluster_.get(node) != nullptr &&
           FilterWithNominatedPods(cluster_, profile_of(cluster_[id]), cluster_[id]).fits(node);
  }

  // `run` does not watch PodGroups, so it cannot tell when a member may be bound. The pod is not marked Unschedulable,
  // or an autoscaler would add a node for it.
  void leave_to_gang_scheduler(PodId id) {
    const Pod& pod = cluster_[id];
    queue_.remove(id);
    std::string message = fmt::format(
        "Stowage does not schedule gangs in a cluster, so it leaves this member of the PodGroup {} Pending. Give it "
        "the schedulerName of a scheduler that does.",
        pod.cls->pod_group.name);
    record(pod, "FailedScheduling", std::move(message), true);
  }

  // Finds a node for each member that is to be bound next, or sets them all aside.
  void schedule_gang(PodId id, const Gang& gang) {
    const auto is_queued = [&](PodId member) { return queue_.contains(member); };
    // A member that backs off or lacks its restriction wakes the gang when it joins the queue.
    if (!gang.why_held(cluster_).empty() || !std::ranges::all_of(gang.waiting, is_queued) || cluster_[id].is_gated())
      return set_gang_aside(queue_.batch_of(id));
    GangCycle cycle;
    {
      const WhatIf trial(cluster_);
      cycle = GangCycle::run(cluster_, fast_path_, gang);
    }
    if (cycle.is_complete) {
      for (const PodId member : gang.waiting) queue_.wake(queue_.batch_of(member));
      for (size_t i = 0; i < cycle.placed.size(); ++i) gang_nodes_.emplace_back(cycle.placed[i], cycle.nodes[i]);
      return;
    }
    const auto reason =
        std::make_shared<const StatusReason>(StatusReason{Symbol("Unschedulable"), cycle.message(cluster_, gang)});
    for (const PodId member : gang.waiting) {
      const Pod& pod = cluster_[member];
      set_gang_aside(queue_.batch_of(member));
      if (member == cycle.blocked)
        queue_.batch_of(member).failure = failure_of(pod, FilterPlugins(cluster_, profile_of(pod), pod), false);
      if (pod.status_reason && *pod.status_reason == *reason && pod.nominated_node.empty()) continue;
      writer_.send(action::MarkUnschedulable{member, reason, {}}, *this);
      record_failure(pod, reason->message);
    }
  }

  void set_gang_aside(SchedulingQueue::Batch& batch) {
    batch.failed_in_epoch = epoch_;
    batch.waits_for_gang = has_waiting_gangs_ = true;
    queue_.mark_unschedulable(batch);
  }

  void retry_gangs() {
    if (!std::exchange(has_waiting_gangs_, false)) return;
    queue_.retry_if([](SchedulingQueue::Batch& batch) { return std::exchange(batch.waits_for_gang, false); });
  }

  void fail(PodId id) {
    const Pod& pod = cluster_[id];
    FitError failure = fast_path_.diagnose(pod);

    SchedulingQueue::Batch& batch = queue_.batch_of(id);
    if (!batch.last_failure || batch.last_failure->message != failure.message) {
      batch.last_failure =
          std::make_shared<const StatusReason>(StatusReason{Symbol("Unschedulable"), std::move(failure.message)});
    }
    batch.failed_in_epoch = epoch_;
    batch.failure =
        failure_of(pod, fast_path_.filters(),
                   !failure.preemption.keeps_nomination && profile_of(pod).runs(Plugin::kDefaultPreemption));
    if (observer_ != nullptr) {
      observer_->on_unschedulable(id);
      if (profile_of(pod).runs(Plugin::kDefaultPreemption))
        observer_->on_preemption(static_cast<int>(failure.preemption.victims.size()));
    }
    if (failure.preemption.node) return preempt(id, failure.preemption, batch.last_failure);

    for (const PodId member : queue_.pods_of(batch)) {
      const Pod& waiting = cluster_[member];
      const Symbol nomination = failure.preemption.keeps_nomination ? waiting.nominated_node : Symbol{};
      const bool is_current = waiting.status_reason == batch.last_failure ||
                              (waiting.status_reason && *waiting.status_reason == *batch.last_failure);
      if (is_current && nomination == waiting.nominated_node) continue;
      writer_.send(action::MarkUnschedulable{member, batch.last_failure, nomination}, *this);
      if (is_current) continue;
      record_failure(waiting, batch.last_failure->message);
      if (observer_ != nullptr && member != id) observer_->on_unschedulable(member);
    }
    queue_.mark_unschedulable(batch);
  }

  // The next pod has to see the nomination and the victims' end, so these too hold up the queue.
  void preempt(PodId id, const PreemptionResult& preemption, const std::shared_ptr<const StatusReason>& reason) {
    const Pod& pod = cluster_[id];
    const Symbol node = cluster_[preemption.node].meta.name;
    record_failure(pod, reason->message);
    for (const PodId victim : preemption.victims) {
      if (cluster_[victim].preempted) continue;
      send_blocking(id, action::Preempt{victim});
      preemption_events_[victim] = {ref_to(cluster_[victim]), Symbol("Preempted"),
                                    fmt::format("Preempted by pod {} on node {}", pod.key(), node),
                                    profile_of(cluster_[victim]).name};
    }
    for (const PodId other : cluster_.pods_nominated_to(node)) {
      if (cluster_[other].cls->priority >= pod.cls->priority) continue;
      send_blocking(id, action::MarkUnschedulable{other, cluster_[other].status_reason, {}});
    }
    if (pod.nominated_node != node || blocking_actions_ > 0) {
      nominee_ = {id, node, preemption.victims.front(), queue_.batch_of(id).failure};
      send_blocking(id, action::MarkUnschedulable{id, reason, node});
    } else {
      queue_.mark_unschedulable(queue_.batch_of(id));
    }
  }

  void send_blocking(PodId for_pod, Action action) {
    blocked_pod_ = for_pod;
    ++blocking_actions_;
    writer_.send(std::move(action), blocking_callback_);
  }

  void on_blocking_result(const Action& sent, ActionResult result) {
    if (const auto* preempt = std::get_if<action::Preempt>(&sent)) {
      auto event = preemption_events_.extract(preempt->victim);
      if (event && result == ActionResult::kDone) cluster_.record(std::move(event.mapped()));
    }
    --blocking_actions_;
    if (result != ActionResult::kDone) back_off(blocked_pod_);
  }

  void on_result(const Action& sent, ActionResult result) override {
    if (const auto* bind = std::get_if<action::Bind>(&sent)) return on_bind_result(*bind, result);
    if (result != ActionResult::kDone) back_off(std::get<action::MarkUnschedulable>(sent).pod);
  }

  void on_bind_result(const action::Bind& bind, ActionResult result) {
    if (observer_ != nullptr) observer_->on_binding_answered(bind.pod, result == ActionResult::kDone);
    if (result == ActionResult::kDone && !cluster_.events().keeps_routine()) return;
    const Pod* pod = cluster_.get(bind.pod);
    if (pod == nullptr) return;
    if (pod->is_bound() && pod->node == bind.node) {
      record(*pod, "Scheduled", fmt::format("Successfully assigned {} to {}", pod->key(), pod->node_name));
    } else if (pod->assumed) {
      back_off(bind.pod);
      forget_assumption(bind.pod);
    }
  }

  void forget_assumption(PodId id) {
    if (!cluster_[id].assumed) return;
    cluster_.update(id, [](Pod& pod) {
      pod.node_name = {};
      pod.assumed = false;
    });
  }

  void back_off(PodId id) {
    if (cluster_.get(id) == nullptr || !backing_off_.insert(id).second) return;
    queue_.remove(id);
    Duration& backoff = backoffs_[id];
    backoff = std::clamp(2 * backoff, kPodInitialBackoff, kPodMaxBackoff);
    backoff_timers_.add(cluster_.now() + backoff, id);
  }

  void record(const Pod& pod, std::string_view reason, std::string message, bool warning = false) {
    cluster_.record({ref_to(pod), Symbol(reason), std::move(message), profile_of(pod).name, warning});
  }

  void record_failure(const Pod& pod, const std::string& message) {
    if (cluster_.events().keeps_routine()) record(pod, "FailedScheduling", message, true);
  }

  void on_pod(const PodChange& change) override {
    if (has_waiting_pods()) hints_.record(change);
    const PodIndexedFields& before = change.before;
    const PodIndexedFields& after = change.after;
    if (!backoffs_.empty() && (change.type == Change::kRemoved || after.is_bound())) backoffs_.erase(change.id);
    if (nominee_ && nominee_->pod == change.id &&
        (before.cls != after.cls || before.restriction != after.restriction)) {
      nominee_.reset();
    }
    if (!before.node_name.empty() && !after.node_name.empty()) return;
    if (change.type == Change::kRemoved) return queue_.remove(change.id);
    if (before != after) enqueue(change.id);
  }
  void on_node(const NodeChange& change) override {
    if (has_waiting_pods()) hints_.record(change);
  }
  void on_object(const ObjectChange& change) override {
    if (has_waiting_pods()) hints_.record(change);
    if (change.as<PodGroup>()) retry_gangs();
    const ResourceClaim* claim = cluster_.is_shared() ? cluster_.get(change.as<ResourceClaim>()) : nullptr;
    if (claim == nullptr || change.type == Change::kRemoved) return;
    const PodId owner = cluster_.find<Pod>(claim->meta.ns, claim->owner.pod);
    if (owner && cluster_[owner].awaits_node()) enqueue(owner);
  }

  class BlockingCallback final : public ActionCallback {
   public:
    explicit BlockingCallback(SchedulingLoop& owner) : owner_(owner) {}
    ~BlockingCallback() override { owner_.writer_.forget(*this); }
    void on_result(const Action& sent, ActionResult result) override { owner_.on_blocking_result(sent, result); }

   private:
    SchedulingLoop& owner_;
  };

  Cluster& cluster_;
  ClusterWriter& writer_;
  const SchedulerProfiles& profiles_;
  AttemptObserver* observer_;
  SchedulingQueue queue_;
  FastPath fast_path_;
  QueueingHints hints_;
  std::optional<Nominee> nominee_;
  std::deque<std::pair<PodId, NodeId>> gang_nodes_;  // of the members of a complete gang that are not assumed yet
  bool has_waiting_gangs_ = false;
  Instant hints_wait_until_ = kInfinitePast;
  uint64_t epoch_ = 0;  // rises with each change that may outdate the messages of unschedulable pods
  uint64_t retried_in_epoch_ = 0;
  Instant next_retry_ = kInfinitePast;
  ReserveRunner<DefaultFilters> reservers_;
  absl::flat_hash_set<PodId> backing_off_;  // after an action failed
  TimerQueue<PodId> backoff_timers_;
  absl::flat_hash_map<PodId, Duration> backoffs_;  // the last backoff of each pod that is not bound yet
  BlockingCallback blocking_callback_{*this};
  int blocking_actions_ = 0;
  PodId blocked_pod_;
  Instant broken_off_at_ = kNever;
  absl::flat_hash_map<PodId, Event> preemption_events_;  // by victim, until it is known to be deleted
};

}  // namespace

std::unique_ptr<Scheduler> make_scheduler(Cluster& cluster, ClusterWriter& writer, const SchedulerProfiles& profiles,
                                          uint64_t seed, AttemptObserver* observer) {
  return std::make_unique<SchedulingLoop>(cluster, writer, profiles, seed, observer);
}

}  // namespace stowage::scheduler
