#include "weights/term_assigner.h"

#include <algorithm>
#include <set>

#include "base/format.h"
#include "base/sort_by_key.h"

namespace stowage::weights {
namespace {

// An evicted pod's replacement appears within this time.
constexpr Duration kTimeToReplace = 10s;
// A round tries every waiting pod. From this many on, those that only await nodes are not tried again at each change.
constexpr int64_t kPodsForAPause = 1000;
constexpr int64_t kWaitingPodsPerSecondOfPause = 500;
constexpr int kMaxPauseInScans = 3;

// Equivalent pods can swap restrictions. So each keeps the one that it has if it can, and the rest take theirs in runs,
// which the scheduler places much sooner. A hard spread may need the terms to take turns.
void deal_among_equivalent(const Cluster& cluster, std::span<TermChoice> choices) {
  std::vector<PodId> pods;
  absl::flat_hash_map<const NodeRestriction*, std::vector<TermChoice>> unclaimed;
  std::vector<const NodeRestriction*> restrictions;
  for (const TermChoice& choice : choices) {
    pods.push_back(choice.pod);
    restrictions.push_back(choice.restriction);
    unclaimed[choice.restriction].push_back(choice);
  }
  if (unclaimed.size() == 1) return;
  const auto claim = [&](size_t place, const NodeRestriction* restriction) {
    std::vector<TermChoice>& left = unclaimed[restriction];
    if (left.empty()) return false;
    choices[place] = left.back();
    choices[place].pod = pods[place];
    left.pop_back();
    return true;
  };
  std::vector<size_t> rest;
  for (size_t place = 0; place < pods.size(); ++place) {
    if (!claim(place, cluster[pods[place]].restriction)) rest.push_back(place);
  }
  const bool takes_turns = std::ranges::any_of(cluster[pods.front()].spec().spread, &SpreadConstraint::hard);
  auto restriction = restrictions.begin();
  for (const size_t place : rest) {
    while (!claim(place, *restriction)) ++restriction;
    if (takes_turns) ++restriction;
  }
}

class RestrictionChooser {
 public:
  RestrictionChooser(const nodepools::ScalingContext& context, PlacementSimulator& simulator,
                     const WeightedPodSet& pod_set, const TermTargets& targets, std::optional<int> drained_term)
      : cluster_(context.cluster), simulator_(simulator), pod_set_(pod_set), targets_(targets) {
    if (pod_set.policy.mode == WeightMode::kRatio) {
      counts_ = TermCounts(cluster_, pod_set).counts();
      return;
    }
    steps_ = targets.order_attempts();
    const auto first_wait = std::ranges::find(steps_, true, &PlacementAttempt::waits) - steps_.begin();
    for (int term = drained_term.value_or(0); term > 0; --term) {
      steps_.insert(steps_.begin() + first_wait, targets.existing_in(term));
    }
  }

  TermChoice choose(PodId pod) {
    const bool is_ratio = pod_set_.policy.mode == WeightMode::kRatio;
    if (is_ratio) list_ratio_steps();
    const int due_term = steps_.front().term;
    const bool is_overdue = cluster_.now() >= cluster_[pod].created + pod_set_.policy.max_wait;
    auto step =
        is_overdue ? first_that_works(pod, [](const PlacementAttempt& one) { return !one.waits; }) : steps_.end();
    if (step == steps_.end()) step = first_that_works(pod, [](const PlacementAttempt&) { return true; });
    if (step == steps_.end()) return {pod, targets_.anywhere(), due_term, due_term};
    if (is_ratio) ++counts_[step->term];
    // Under an order, room that is paid for comes before new nodes, and is no overflow.
    const bool is_as_meant = !is_ratio && step < std::ranges::find(steps_, true, &PlacementAttempt::waits);
    return {pod, step->restriction, step->term, is_as_meant ? step->term : due_term, step->waits};
  }

 private:
  void list_ratio_steps() {
    pod_set_.shares.rank_by_next_place(counts_, ranked_);
    ranked_.push_back(pod_set_.policy.last_term());
    steps_.clear();
    for (const int term : ranked_)
      steps_.insert(steps_.end(), {targets_.existing_in(term), targets_.new_nodes_in(term)});
  }

  template <class Allowed>
  std::vector<PlacementAttempt>::iterator first_that_works(PodId pod, Allowed&& allowed) {
    using Capacity = PlacementSimulator::Capacity;
    return std::ranges::find_if(steps_, [&](const PlacementAttempt& step) {
      if (!allowed(step)) return false;
      if (!step.waits) return static_cast<bool>(simulator_.place(pod, step.restriction, Capacity::kNow));
      // How many pods a group can still take shows once the autoscaler has grown it, and the rest overflow then.
      return simulator_.place(pod, step.restriction, Capacity::kUpcoming) ||
             simulator_.group_to_grow(pod, step.restriction) != nullptr || simulator_.can_launch_for(pod, step.term) ||
             simulator_.place(pod, step.restriction, Capacity::kBeingFreed);
    });
  }

  const Cluster& cluster_;
  PlacementSimulator& simulator_;
  const WeightedPodSet& pod_set_;
  const TermTargets& targets_;
  std::vector<int> counts_;
  std::vector<int> ranked_;
  std::vector<PlacementAttempt> steps_;
};

}  // namespace

Requeue TermAssigner::requeue() const {
  if (pod_sets_.waiting().empty() || scheduler_is_mid_pass_()) return {};
  return pod_sets_.restrictions_are_stale ? Requeue{.work = kInfinitePast} : timers_;
}

void TermAssigner::reconcile() {
  Cluster& cluster = context_.cluster;
  context_.groups.refresh();
  context_.health.update();
  const int64_t waiting_pods = std::ssize(pod_sets_.waiting());
  const bool is_full = waiting_pods < kPodsForAPause || std::min(next_full_round_, timers_.soonest()) <= cluster.now();
  std::vector<Batch> waiting = batches(pods_of_round(is_full));
  if (!waiting.empty()) {
    PlacementSimulator simulator(context_);
    absl::node_hash_map<const WeightPolicy*, TermTargets> targets;
    for (Batch& batch : waiting) {
      const WeightedPodSetIndex::Entry& entry = *batch.entry;
      const bool was_drained = cluster.now() <= entry.drained + kTimeToReplace;
      const WeightPolicy& policy = entry.pod_set.policy;
      batch.choices = choose_restrictions(context_, simulator, entry.pod_set,
                                          targets.try_emplace(&policy, context_, policy).first->second, batch.pods,
                                          was_drained ? std::optional(entry.drained_term) : std::nullopt);
    }
  }
  if (is_full) {
    timers_ = {.periodic = context_.next_change()};
    const Duration pause = std::min<Duration>(waiting_pods / kWaitingPodsPerSecondOfPause * 1s,
                                              kMaxPauseInScans * context_.options.scan_interval);
    next_full_round_ = cluster.now() + pause;
  } else {
    timers_.include({.work = next_full_round_});
  }
  for (Batch& batch : waiting) {
    for (auto first = batch.choices.begin(); first != batch.choices.end();) {
      const Pod& sample = cluster[first->pod];
      const auto end = std::find_if(first + 1, batch.choices.end(), [&](const TermChoice& choice) {
        const Pod& pod = cluster[choice.pod];
        return pod.cls != sample.cls || pod.created != sample.created || scheduler::has_claims_of_its_own(pod);
      });
      deal_among_equivalent(cluster, {first, end});
      first = end;
    }
    apply(batch);
    batch.entry->only_awaits_nodes = std::ranges::all_of(batch.choices, &TermChoice::waits);
  }
  pod_sets_.restrictions_are_stale = false;
}

// A pod that was meant for existing room is never left out: if it has lost that room, its restriction would send the
// autoscaler to a term that was not meant to grow.
std::vector<PodId> TermAssigner::pods_of_round(bool is_full) {
  if (is_full) return {pod_sets_.waiting().begin(), pod_sets_.waiting().end()};
  std::vector<PodId> pods;
  for (WeightedPodSetIndex::Entry& entry : pod_sets_.all()) {
    if (std::exchange(entry.only_awaits_nodes, true)) continue;
    const TermCounts term_counts(context_.cluster, entry.pod_set);
    pods.insert(pods.end(), term_counts.waiting.begin(), term_counts.waiting.end());
  }
  return pods;
}

// The batches are in the order of the scheduler's queue.
std::vector<TermAssigner::Batch> TermAssigner::batches(std::vector<PodId> pods) {
  Cluster& cluster = context_.cluster;
  sort_by_key(pods, [&](PodId id) {
    return std::tuple(-int64_t{cluster[id].cls->priority}, cluster[id].created, cluster[id].serial);
  });
  std::vector<Batch> found;
  absl::flat_hash_map<const WeightedPodSetIndex::Entry*, size_t> places;
  for (const PodId id : pods) {
    const Pod& pod = cluster[id];
    if (cluster.find_node(pod.nominated_node) && !context_.is_expendable(pod)) {
      // Preemption is making room for it, and it stays with that.
      if (pod.restriction != nullptr) continue;
      const NodeRestriction* anywhere = TermTargets(context_, *pod.cls->weights).anywhere();
      cluster.update(id, [&](Pod& row) { row.restriction = anywhere; });
      continue;
    }
    WeightedPodSetIndex::Entry& entry = pod_sets_.entry_of(pod);
    const auto [place, is_new] = places.try_emplace(&entry, found.size());
    if (is_new) found.push_back({&entry});
    found[place->second].pods.push_back(id);
  }
  return found;
}

void TermAssigner::apply(const Batch& batch) {
  Cluster& cluster = context_.cluster;
  const WeightedPodSet& pod_set = batch.entry->pod_set;
  const auto wake_at = [&](Instant due) {
    if (due > cluster.now()) timers_.work = std::min(timers_.work, due);
  };
  std::set<std::pair<int, int>> told;
  for (const TermChoice& choice : batch.choices) {
    if (choice.waits) wake_at(cluster[choice.pod].created + pod_set.policy.max_wait);
    if (cluster[choice.pod].restriction == choice.restriction) continue;
    cluster.update(choice.pod, [&](Pod& pod) { pod.restriction = choice.restriction; });
    if (choice.term != choice.due_term && told.emplace(choice.due_term, choice.term).second) {
      record_overflow(pod_set, choice);
    }
  }
  for (const nodepools::NodeGroupState& state : context_.groups.all())
    wake_at(context_.health.stalls_at(state, pod_set.policy));
}

void TermAssigner::record_overflow(const WeightedPodSet& pod_set, const TermChoice& choice) {
  Cluster& cluster = context_.cluster;
  const Pod& pod = cluster[choice.pod];
  std::string why = TermTargets(context_, pod_set.policy).why_term_cannot_grow(choice.due_term);
  if (why.empty()) {
    why = cluster.now() >= pod.created + pod_set.policy.max_wait
              ? fmt::format("they have waited {} for a node", format_duration(pod_set.policy.max_wait))
              : "its nodes, and new ones, do not take them";
  }
  cluster.record(
      weights_event(ref_to_pod_set(cluster, pod), "WeightsOverflow",
                    fmt::format("Pods overflow from {} to {} ({})", pod_set.policy.term_name(choice.due_term),
                                pod_set.policy.term_name(choice.term), why)));
}

std::vector<TermChoice> choose_restrictions(const nodepools::ScalingContext& context, PlacementSimulator& simulator,
                                            const WeightedPodSet& pod_set, const TermTargets& targets,
                                            std::span<const PodId> pods, std::optional<int> drained_term) {
  RestrictionChooser chooser(context, simulator, pod_set, targets, drained_term);
  std::vector<TermChoice> choices;
  choices.reserve(pods.size());
  for (const PodId pod : pods) choices.push_back(chooser.choose(pod));
  return choices;
}

}  // namespace stowage::weights
