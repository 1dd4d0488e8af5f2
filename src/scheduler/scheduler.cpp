#include "scheduler/scheduler.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "base/format.h"
#include "scheduler/fast/fast_path.h"
#include "scheduler/fit_error.h"
#include "scheduler/framework/reserve_runner.h"
#include "scheduler/queue.h"
#include "scheduler/queueing_hints.h"
#include "state/timer_queue.h"

namespace stowage::scheduler {
namespace {

// kube-scheduler's podInitialBackoffSeconds and podMaxBackoffSeconds.
constexpr Duration kPodInitialBackoff = 1s;
constexpr Duration kPodMaxBackoff = 10s;

class Scheduler final : public Controller, ClusterObserver, ActionCallback {
 public:
  Scheduler(Cluster& cluster, ClusterWriter& writer, const SchedulerProfiles& profiles, uint64_t seed)
      : ClusterObserver(cluster),
        cluster_(cluster),
        writer_(writer),
        profiles_(profiles),
        seed_(seed),
        queue_(cluster),
        fast_path_(cluster, profiles, seed) {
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
  ~Scheduler() override { writer_.forget(*this); }

  Requeue requeue() const override {
    if (blocking_actions_ > 0) return {};
    return {.work = queue_.has_ready() || (hints_.any() && queue_.has_unschedulable()) ? kInfinitePast
                                                                                       : backoff_timers_.next_due()};
  }

  void reconcile() override {
    for (const PodId id : backoff_timers_.take_due(cluster_.now())) {
      backing_off_.erase(id);
      if (cluster_.get(id) != nullptr) enqueue(id);
    }
    hints_.apply(cluster_, profiles_, queue_);
    while (blocking_actions_ == 0 && queue_.has_ready()) schedule(queue_.next());
  }

 private:
  const SchedulerProfile& profile_of(const Pod& pod) const { return profiles_.of(pod.spec().scheduler_name); }

  void enqueue(PodId id) {
    const Pod& pod = cluster_[id];
    const bool gated = pod.is_gated() && profile_of(pod).runs(Plugin::kSchedulingGates);
    const bool lacks_restriction = pod.is_weighted() && pod.restriction == nullptr;
    const bool is_due = pod.awaits_node() && !gated && !lacks_restriction && !backing_off_.contains(id);
    if (!is_due || !profiles_.serves(pod.spec())) return queue_.remove(id);
    queue_.add(id);
  }

  void schedule(PodId id) {
    const Pod& pod = cluster_[id];
    const NodeId reserved = take_reserved_node(id);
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
    writer_.send(action::Bind{id, node}, *this);
  }

  // A pod that waited at Permit goes to the node that was reserved for it, if it still fits there.
  NodeId take_reserved_node(PodId id) {
    const NodeId node = reservers_.unreserve(id);
    if (!node || cluster_.get(node) == nullptr) return {};
    return FilterWithNominatedPods(cluster_, profile_of(cluster_[id]), cluster_[id]).fits(node) ? node : NodeId{};
  }

  void fail(PodId id) {
    const Pod& pod = cluster_[id];
    FilterWithNominatedPods filters(cluster_, profile_of(pod), pod);
    FitError failure = diagnose(filters, profile_of(pod), seed_);

    SchedulingQueue::Batch& batch = queue_.batch_of(id);
    if (!batch.last_failure || batch.last_failure->message != failure.message) {
      batch.last_failure =
          std::make_shared<const StatusReason>(StatusReason{Symbol("Unschedulable"), std::move(failure.message)});
    }
    batch.may_fit_when_pods_leave = failure.may_fit_when_pods_leave;
    batch.may_fit_when_pods_come = failure.may_fit_when_pods_come;
    if (failure.preemption.node) return preempt(id, failure.preemption, batch.last_failure);

    for (const PodId member : queue_.pods_of(batch)) {
      const Pod& waiting = cluster_[member];
      const Symbol nomination = failure.preemption.keeps_nomination ? waiting.nominated_node : Symbol{};
      const bool is_current = waiting.status_reason == batch.last_failure ||
                              (waiting.status_reason && *waiting.status_reason == *batch.last_failure);
      if (is_current && nomination == waiting.nominated_node) continue;
      writer_.send(action::MarkUnschedulable{member, batch.last_failure, nomination}, *this);
      if (!is_current) record_failure(waiting, batch.last_failure->message);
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
    if (queue_.has_unschedulable()) hints_.record(change);
    const PodIndexedFields& before = change.before;
    const PodIndexedFields& after = change.after;
    if (!backoffs_.empty() && (change.type == Change::kRemoved || after.is_bound())) backoffs_.erase(change.id);
    if (!before.node_name.empty() && !after.node_name.empty()) return;
    if (change.type == Change::kRemoved) return queue_.remove(change.id);
    if (before != after) enqueue(change.id);
  }
  void on_node(const NodeChange& change) override {
    if (queue_.has_unschedulable()) hints_.record(change);
  }
  void on_object(const ObjectChange& change) override {
    if (queue_.has_unschedulable()) hints_.record(change);
  }

  class BlockingCallback final : public ActionCallback {
   public:
    explicit BlockingCallback(Scheduler& owner) : owner_(owner) {}
    ~BlockingCallback() override { owner_.writer_.forget(*this); }
    void on_result(const Action& sent, ActionResult result) override { owner_.on_blocking_result(sent, result); }

   private:
    Scheduler& owner_;
  };

  Cluster& cluster_;
  ClusterWriter& writer_;
  const SchedulerProfiles& profiles_;
  uint64_t seed_;
  SchedulingQueue queue_;
  QueueingHints hints_;
  FastPath fast_path_;
  ReserveRunner<DefaultFilters> reservers_;
  absl::flat_hash_set<PodId> backing_off_;  // after an action failed
  TimerQueue<PodId> backoff_timers_;
  absl::flat_hash_map<PodId, Duration> backoffs_;  // the last backoff of each pod that is not bound yet
  BlockingCallback blocking_callback_{*this};
  int blocking_actions_ = 0;
  PodId blocked_pod_;
  absl::flat_hash_map<PodId, Event> preemption_events_;  // by victim, until it is known to be deleted
};

}  // namespace

std::unique_ptr<Controller> make_scheduler(Cluster& cluster, ClusterWriter& writer, const SchedulerProfiles& profiles,
                                           uint64_t seed) {
  return std::make_unique<Scheduler>(cluster, writer, profiles, seed);
}

}  // namespace stowage::scheduler
